exports_files(["verify.sh"])
