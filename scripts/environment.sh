# Sourced by scripts/run and scripts/test. Keeps a virtual environment in .venv, with this checkout
# built and installed in place. What it says goes to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
python=$venv/bin/python
# Packages are installed without bytecode. Unless Python may keep what it compiles, each of the tests'
# many processes would spend most of its time on TensorFlow's sources.
unset PYTHONDONTWRITEBYTECODE

say() { echo "==> $*" >&2; }

fail() {
  echo "$*" >&2
  exit 1
}

can_use_apt() { [[ $EUID == 0 ]] && command -v apt-get >/dev/null; }

apt_has() {
  [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) == "$#" ]]
}

# Installs those of the given Debian packages that are missing.
apt_install() {
  apt_has "$@" && return
  can_use_apt || fail "Install these packages, or your system's equivalents, and run this again: $*"
  say "Installing $* with apt"
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >&2
}

# Prints the first Python that TensorFlow and Keras support, and that has venv and headers.
find_python() {
  local candidate probe='import ensurepip, os, sys, sysconfig
headers = os.path.exists(sysconfig.get_path("include") + "/Python.h")
sys.exit(not (headers and (3, 11) <= sys.version_info < (3, 15)))'
  for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11 python3.14}; do
    "$candidate" -c "$probe" 2>/dev/null && echo "$candidate" && return
  done
  return 1
}

# Installs what building needs and the given extras of pyproject.toml, unless that has been done.
install_extras() {
  local requirements stamp
  requirements=$("$python" - "$root/pyproject.toml" "$@" <<'PYTHON'
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    config = tomllib.load(file)
extras = [r for name in sys.argv[2:] for r in config["project"]["optional-dependencies"][name]]
print(*config["build-system"]["requires"], *config["project"]["dependencies"], *extras, sep="\n")
PYTHON
  )
  stamp=$venv/installed-$(cksum <<<"$requirements" | cut -d' ' -f1)
  [[ -e $stamp ]] && return
  say "Installing Python packages ($*)"
  "$python" -m pip install -q --disable-pip-version-check --no-compile -r <(echo "$requirements") >&2
  touch "$stamp"
}

# Makes the environment, with the given extras.
make_environment() {
  command -v "${CXX:-g++}" >/dev/null || apt_install g++
  if ! "$python" -c 'import pip' 2>/dev/null; then
    find_python >/dev/null || apt_install python3-dev python3-venv
    find_python >/dev/null || fail "Python 3.11 to 3.14 is needed, with headers; name one in PYTHON."
    say "Making a virtual environment in $venv"
    "$(find_python)" -m venv --clear "$venv"
  fi
  export PATH=$venv/bin:$PATH
  install_extras tensorflow "$@"
}

build() {
  say "Building (a few minutes the first time)"
  "$python" "$root/scripts/native_build.py" >&2
  [[ -x $venv/bin/tf-opencl ]] ||
    "$python" -m pip install -q --disable-pip-version-check --no-build-isolation -e "$root" >&2
}

# Asks the system's loader, so it needs no build.
system_has_a_device() {
  "$python" -c 'import runpy, sys; sys.exit(not runpy.run_path(sys.argv[1])["system_has_a_device"]())' \
    "$root/tf_opencl/cpu_runtime.py"
}

# Debian's drivers only recommend the loader, through which programs reach them.
provide_loader() {
  "$python" -c 'import ctypes; ctypes.CDLL("libOpenCL.so.1")' 2>/dev/null ||
    apt_install ocl-icd-libopencl1
}

# Makes sure that there is a device, if need be by installing a runtime for the CPU.
provide_device() {
  [[ -z ${TF_OPENCL_LIBRARY:-} ]] || return 0
  if can_use_apt; then provide_loader; fi
  system_has_a_device && return
  local news="No OpenCL device was found ('.venv/bin/tf-opencl verify' will say why a GPU is missing)."
  if can_use_apt; then
    say "$news This will run on the CPU through PoCL"
    apt_install pocl-opencl-icd
    system_has_a_device || fail "PoCL is installed, but the OpenCL loader shows no device." \
      "If OCL_ICD_VENDORS is set, unset it."
  elif [[ $(uname -m) == x86_64 ]]; then
    say "$news This will run on the CPU through Intel's runtime (800 MB, under Intel's own licence)"
    install_extras cpu
  else
    fail "No OpenCL device was found. Install your GPU's driver, or your system's" \
      "ocl-icd-libopencl1 and pocl-opencl-icd, and run this again."
  fi
}
