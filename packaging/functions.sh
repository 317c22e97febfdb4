# shellcheck shell=bash
# Installation steps shared by setup.sh and check.sh. Source it with `root` set to the checkout and `scratch` to a
# temporary directory. Compatible with macOS's bash 3.2.

MIN_UV_VERSION=0.11
LLAMA_INDEX=${HARKEN_LLAMA_INDEX:-https://abetlen.github.io/llama-cpp-python/whl}
LLAMA_INDEX_TIMEOUT=${HARKEN_LLAMA_INDEX_TIMEOUT:-5} # seconds
python_version=$(<"$root/.python-version")
llama_requirement=$(grep -o '^llama-cpp-python==[^ ;]*' "$root/constraints.txt")
# Trust the system's certificate authorities, as pip does. SSL_CERT_FILE takes precedence.
export UV_SYSTEM_CERTS=${UV_SYSTEM_CERTS:-1}

log() { echo "harken: $*"; }
fail() { log "$@" && exit 1; }
has_command() { command -v "$1" >/dev/null; }
has_nvidia_gpu() { [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]]; }

# System packages

find_package_manager() {
  local name
  for name in apt-get dnf pacman brew; do
    if has_command "$name"; then echo "$name" && return; fi
  done
}
package_manager=$(find_package_manager)

has_package() {
  case $package_manager in
  apt-get) [[ $(dpkg-query -W -f '${Status}' "$1" "$1t64" 2>/dev/null) == *"ok installed"* ]] ;;
  dnf) rpm --quiet -q --whatprovides "$1" ;;
  pacman) pacman -T "$1" >/dev/null ;;
  brew) brew list --versions "$1" >/dev/null ;;
  esac
}

run_as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Never removes a conflicting package: PulseAudio must not replace a desktop's PipeWire.
run_package_manager() {
  case $package_manager in
  apt-get)
    run_as_root apt-get update -qq || true # one unreachable repository must not block the others
    run_as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove "$@"
    ;;
  dnf) run_as_root dnf install -y "$@" ;;
  pacman) run_as_root pacman -S --needed --noconfirm "$@" ;;
  brew) brew install "$@" ;;
  esac
}

# install_system_packages PURPOSE. A failure is not fatal: the libraries may be installed by other means.
install_system_packages() {
  local line_manager line_purpose names name missing=()
  while read -r line_manager line_purpose names; do
    [[ $line_manager == "$package_manager" && $line_purpose == "$1" ]] || continue
    for name in $names; do has_package "$name" || missing+=("$name"); done
  done <"$root/packaging/system-packages.txt"
  ((${#missing[@]})) || return 0
  log "installing these system packages with $package_manager: ${missing[*]}"
  # Debian starts and enables a service when it installs it. The tests run a private Dovecot instead.
  local units=()
  if [[ " ${missing[*]} " == *" dovecot-imapd "* ]] && ! has_package dovecot-core && has_command systemctl; then
    units=(dovecot.service dovecot.socket)
    run_as_root systemctl mask --quiet "${units[@]}" || true
  fi
  run_package_manager "${missing[@]}" ||
    log "they could not be installed. Going on; install them yourself if Harken fails."
  if ((${#units[@]})); then
    run_as_root systemctl unmask --quiet "${units[@]}" || true
    run_as_root systemctl disable --quiet "${units[@]}" || log "check that no dovecot service is enabled"
  fi
}

# The tests run on either sound server, and never cause a desktop's own to be replaced.
install_test_packages() {
  install_system_packages test
  has_command pipewire-pulse || install_system_packages test-pulseaudio
  pulseaudio --check 2>/dev/null || install_system_packages test-pipewire
}

# uv

# Sets `uv` to the first executable of at least MIN_UV_VERSION.
find_uv() {
  local major minor
  for uv in uv "$root/.uv/bin/uv"; do
    IFS=' .' read -r _ major minor _ < <("$uv" --version 2>/dev/null) || continue
    ((major * 1000 + minor < ${MIN_UV_VERSION%.*} * 1000 + ${MIN_UV_VERSION#*.})) || return 0
  done
  return 1
}

# Runs outside the checkout, where pyenv's python3 would fail on a .python-version that it does not have.
install_uv_with_pip() (
  cd "$scratch" && python3 -m pip --version >/dev/null 2>&1 &&
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --upgrade --only-binary :all: \
      --target "$root/.uv" "uv>=$MIN_UV_VERSION"
)

# UV_UNMANAGED_INSTALL keeps the installer from editing shell profiles.
install_uv_with_installer() {
  local url=https://astral.sh/uv/install.sh installer=$scratch/install-uv.sh
  if has_command curl; then
    curl --fail --silent --show-error --location --connect-timeout 10 --output "$installer" "$url"
  else
    has_command wget && wget --quiet --timeout 10 --tries 1 --output-document "$installer" "$url"
  fi && UV_UNMANAGED_INSTALL=$root/.uv/bin sh "$installer" --quiet
}

ensure_uv() {
  find_uv && return
  log "installing uv in $root/.uv"
  install_uv_with_pip && find_uv && return
  install_uv_with_installer && find_uv && return
  install_system_packages uv
  find_uv || { install_uv_with_pip && find_uv; } ||
    fail "uv $MIN_UV_VERSION or newer could not be installed. Check the network, or install uv and start ./run again."
}

# Python environments

# "+gil" excludes a free-threaded build, for which several dependencies have no wheel.
find_python() { "$uv" python find --system --no-project "cpython@$python_version+gil" 2>/dev/null; }

# create_environment DIRECTORY. An existing one is deleted only once the interpreter is available.
create_environment() {
  local python
  if ! python=$(find_python); then
    log "Python $python_version is not installed; downloading it with uv"
    "$uv" python install --no-bin "$python_version" && python=$(find_python) ||
      fail "Python $python_version could not be downloaded. Check the network, set UV_PYTHON_INSTALL_MIRROR," \
        "or install python$python_version with your package manager. Then start ./run again."
  fi
  log "making a Python environment in $1"
  rm -rf "$1"
  "$uv" venv --quiet --no-project --python "$python" "$1"
}

# install_packages ENVIRONMENT ARGUMENT... uv rebuilds an installed package whose config settings differ from the
# command's, so every command repeats the build key that llama-cpp-python was compiled with.
install_packages() {
  local environment=$1 build_key=
  shift
  [[ ! -f $environment/llama-build-key ]] || build_key=$(<"$environment/llama-build-key")
  # uv splits a --constraint path at spaces, so the file is passed as standard input.
  "$uv" pip install --quiet --python "$environment/bin/python" --constraint - \
    ${build_key:+--config-settings-package "llama-cpp-python:cmake.define.HARKEN_BUILD_KEY=$build_key"} \
    "$@" <"$root/constraints.txt"
}

# Harken reads only the model in Resemblyzer's wheel. The wheel requires PyTorch, so it cannot be a dependency.
install_speaker_weights() { install_packages "$1" --no-deps resemblyzer; }

# install_trainer ENVIRONMENT. A separate environment keeps PyTorch out of Harken's, whose CUDA libraries are older.
install_trainer() {
  local options=()
  log "installing PyTorch and TRL in $1, which takes several GB"
  rm -f "$1/installed"
  [[ -x $1/bin/python ]] || create_environment "$1"
  if ! has_nvidia_gpu; then
    # PyTorch on Linux links most of its CUDA libraries, but loads these only on a GPU.
    printf '%s\n' triton nvidia-cusolver nvidia-cuda-cccl cuda-bindings >"$scratch/gpu-only.txt"
    options=(--excludes "$scratch/gpu-only.txt")
  fi
  install_packages "$1" ${options[@]+"${options[@]}"} trl peft gguf
  # Checks the installation, and compiles only the modules that training imports.
  PYTHONDONTWRITEBYTECODE= "$1/bin/python" -c 'import assistant.training.trainer.stages'
  touch "$1/installed"
}

# llama-cpp-python. BACKEND is cpu, cuda, metal or vulkan.

# verify_llama ENVIRONMENT [BACKEND]: the pinned version loads and, for cuda and vulkan, detects a GPU.
verify_llama() {
  "$1/bin/python" -c 'import sys, llama_cpp
llama_cpp.llama_backend_init()
lacks_gpu = sys.argv[2] in ("cuda", "vulkan") and not llama_cpp.llama_supports_gpu_offload()
sys.exit(llama_cpp.__version__ != sys.argv[1] or lacks_gpu)
' "${llama_requirement#*==}" "${2:-cpu}" >/dev/null 2>&1
}

# uv's --reinstall would also invalidate the cached wheel.
uninstall_llama() {
  rm -f "$1/llama-build-key"
  "$uv" pip uninstall --quiet --python "$1/bin/python" llama-cpp-python
}

# The CUDA wheels exclude the CUDA runtime and cuBLAS, and search their own directory for them ($ORIGIN).
link_cuda_libraries() {
  local packages=$1/lib/python$python_version/site-packages library
  install_packages "$1" nvidia-cublas-cu12 nvidia-cuda-runtime-cu12 || return
  for library in cuda_runtime/lib/libcudart cublas/lib/libcublas cublas/lib/libcublasLt; do
    ln -sf "../../nvidia/$library.so.12" "$packages/llama_cpp/lib/" || return
  done
}

# install_prebuilt_llama ENVIRONMENT BACKEND INDEX_NAME
install_prebuilt_llama() {
  local arguments=(--default-index "$LLAMA_INDEX/$3" --only-binary :all: --no-deps "$llama_requirement")
  [[ -z ${CMAKE_ARGS:-} ]] || return 1 # custom flags require a source build
  uninstall_llama "$1"
  if ! UV_HTTP_RETRIES=0 UV_HTTP_TIMEOUT=$LLAMA_INDEX_TIMEOUT UV_HTTP_CONNECT_TIMEOUT=$LLAMA_INDEX_TIMEOUT \
    install_packages "$1" --dry-run "${arguments[@]}" 2>/dev/null; then
    log "no prebuilt llama.cpp is available from $LLAMA_INDEX/$3"
    return 1
  fi
  log "downloading the prebuilt llama.cpp ($3)"
  # The second command adds the wheel's dependencies, which that index does not serve.
  install_packages "$1" "${arguments[@]}" && install_packages "$1" "$llama_requirement" &&
    { [[ $2 != cuda ]] || link_cuda_libraries "$1"; } && verify_llama "$1" "$2" && return
  log "the prebuilt llama.cpp ($3) does not work on this computer"
  return 1
}

# What a native build depends on: the instruction set and the GPU models.
describe_hardware() {
  uname -sm
  grep -m1 -E '^(flags|Features)' /proc/cpuinfo 2>/dev/null || sysctl -n machdep.cpu.brand_string 2>/dev/null || true
  nvidia-smi --query-gpu=name --format=csv,noheader 2>/dev/null || true
}

# compile_llama ENVIRONMENT BACKEND CMAKE_FLAGS. uv's build cache ignores CMAKE_ARGS but is keyed by config settings.
# A checksum of the flags and the hardware is passed as one, so clones share a build and backends never do.
compile_llama() {
  local flags="$3 ${CMAKE_ARGS:-}" include_file=$scratch/lean.cmake build_key wheel_directory wheel
  install_system_packages build
  uninstall_llama "$1"
  build_key=$2-$({ echo "$flags" && describe_hardware; } | cksum | cut -d' ' -f1)
  wheel_directory=${XDG_CACHE_HOME:-$HOME/.cache}/harken/wheels/${llama_requirement#*==}-$build_key
  if [[ -d $wheel_directory ]]; then
    (cd "$wheel_directory" && install_packages "$1" --find-links . --only-binary llama-cpp-python "$llama_requirement") &&
      verify_llama "$1" "$2" && return
    uninstall_llama "$1"
  fi
  log "compiling llama.cpp ($2), which takes several minutes"
  # Omitting llama.cpp's own programs, which Harken never calls, cuts the build from nine minutes to two.
  echo 'set(LLAMA_BUILD_COMMON OFF)' >"$include_file"
  echo "$build_key" >"$1/llama-build-key"
  CMAKE_ARGS="-DLLAVA_BUILD=OFF -DCMAKE_PROJECT_llama.cpp_INCLUDE=$include_file $flags" \
    install_packages "$1" "$llama_requirement" && verify_llama "$1" "$2" || return
  # uv discards its build if the index serves the sdist without HTTP cache headers, so keep a copy.
  wheel=$(find "$("$uv" cache dir)"/sdists-* -type f -name 'llama_cpp_python-*.whl' -newer "$include_file" 2>/dev/null) || true
  if [[ -f $wheel ]]; then mkdir -p "$wheel_directory" && cp "$wheel" "$wheel_directory" || true; fi
}

# The x86-64 CPU wheel requires AVX2, and may import without it and crash at the first inference.
lacks_avx2() { [[ $(uname -sm) == "Linux x86_64" ]] && ! grep -qw avx2 /proc/cpuinfo; }

# Whether the kernel drives a GPU of AMD (0x1002) or Intel (0x8086).
has_amd_or_intel_gpu() { grep -qsE '^0x(1002|8086)$' /sys/class/drm/renderD*/device/vendor; }

# A software driver is always slower than the CPU build, and an integrated GPU often is: both need HARKEN_VULKAN=1.
should_use_vulkan() {
  [[ ${HARKEN_VULKAN:-} != 0 ]] && { [[ ${HARKEN_VULKAN:-} == 1 ]] || has_amd_or_intel_gpu; } || return
  install_system_packages vulkan
  [[ ${HARKEN_VULKAN:-} == 1 || $(vulkaninfo --summary 2>/dev/null) == *PHYSICAL_DEVICE_TYPE_DISCRETE_GPU* ]]
}

# llama.cpp uses VK_EXT_layer_settings, without which the build fails only after compiling every shader.
has_vulkan_headers() {
  grep -qs VK_EXT_layer_settings "${VULKAN_SDK:-/usr}/include/vulkan/vulkan_core.h" && return
  log "compiling for Vulkan needs headers of version 1.3.272 or newer; set VULKAN_SDK to a directory that has them"
  return 1
}

# install_llama ENVIRONMENT: the first of prebuilt GPU, compiled GPU, prebuilt CPU and compiled CPU that works.
install_llama() {
  if [[ $(uname -sm) == "Darwin arm64" ]]; then
    install_prebuilt_llama "$1" metal metal || compile_llama "$1" metal -DGGML_METAL=ON
  else
    if has_nvidia_gpu; then
      # CUDA 12, because Whisper's CTranslate2 needs that cuBLAS too.
      install_prebuilt_llama "$1" cuda cu125 && return
      install_prebuilt_llama "$1" cuda cu124 && return
      PATH=$PATH:/usr/local/cuda/bin:/opt/cuda/bin
      has_command nvcc && compile_llama "$1" cuda "-DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=native" && return
      log "no CUDA build of llama.cpp works (see docs/models.md)"
    fi
    if should_use_vulkan; then
      install_prebuilt_llama "$1" vulkan vulkan && return
      [[ -n ${VULKAN_SDK:-} ]] || install_system_packages vulkan-build
      has_vulkan_headers && compile_llama "$1" vulkan -DGGML_VULKAN=ON && return
      log "no Vulkan build of llama.cpp works (see docs/installing.md)"
    fi
    { ! lacks_avx2 && install_prebuilt_llama "$1" cpu cpu; } || compile_llama "$1" cpu -DGGML_METAL=OFF
  fi || fail "llama.cpp could not be installed. See docs/troubleshooting.md."
}
