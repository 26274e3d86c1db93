exports_files(glob(["*.py"]))
