# Source this from bash to put spirv-val, spirv-dis and lavapipe in reach. It installs what is missing: current
# releases from conda-forge if micromamba or conda is present, else Debian's.

judges=${XDG_CACHE_HOME:-$HOME/.cache}/shaderkiln-tests
conda=$(command -v micromamba || command -v conda || true)

# conda_install NAME PACKAGE...: makes the environment $judges/NAME, unless it is complete and has those packages.
conda_install() {
  local prefix=$judges/$1
  shift
  [[ -f $prefix/installed && $(<"$prefix/installed") == "$*" ]] && return
  echo "Installing $* in $prefix" >&2
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 &&
    echo "$*" >"$prefix/installed"
}

# apt_install PACKAGE...
apt_install() {
  if ! command -v apt-get >/dev/null; then
    echo "The tests need these, or micromamba or conda to install them with: $*" >&2
    return 1
  fi
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq >&2 && "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >&2
}

if [[ -n $conda ]]; then
  conda_install tools 'spirv-tools>=2026.3' glslang
  conda_install headers spirv-headers=1.4.350.0
  conda_install lavapipe 'mesa-lavapipe>=26' libvulkan-loader || true
  # Only the loader: the environment's other libraries must not stand in for the system's.
  mkdir -p "$judges/loader"
  ln -sf "$judges/lavapipe/lib/libvulkan.so.1" "$judges/loader/"
  export PATH=$judges/tools/bin:$PATH SPIRV_HEADERS=$judges/headers
  export LD_LIBRARY_PATH=$judges/loader${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
  drivers=$judges/lavapipe/share/vulkan/icd.d
else
  drivers=/usr/share/vulkan/icd.d
  command -v spirv-val >/dev/null || apt_install spirv-tools
  command -v glslangValidator >/dev/null || apt_install glslang-tools
  compgen -G "$drivers/lvp_icd*.json" >/dev/null || apt_install mesa-vulkan-drivers libvulkan1 || true
fi
if manifests=$(compgen -G "$drivers/lvp_icd*.json"); then
  VK_ICD_FILENAMES=$(paste -sd: <<<"$manifests")
else
  echo "There is no lavapipe, so the checks that need it will be skipped." >&2
  VK_ICD_FILENAMES=none
fi
export VK_ICD_FILENAMES MESA_SHADER_CACHE_DISABLE=true XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-${TMPDIR:-/tmp}}

# LLVM judges the AMD code, and compiles the kernels that calibrate its emulator.
command -v llvm-mc-19 >/dev/null && command -v ld.lld-19 >/dev/null || apt_install llvm-19 lld-19

# QEMU runs the CPU target's code for AArch64, and Bochs that for AVX-512.
command -v bochs >/dev/null || apt_install bochs bochs-term bochsbios vgabios
command -v qemu-aarch64 >/dev/null || apt_install qemu-user

# NVIDIA's assembler needs no GPU. It is proprietary, so it is only ever a judge.
ptxas_wheel=nvidia-cuda-nvcc==13.5.37
if [[ ! -x $judges/$ptxas_wheel/ptxas ]]; then
  echo "Installing $ptxas_wheel in $judges" >&2
  python3 -m pip --version >/dev/null 2>&1 || apt_install python3-pip
  python3 -m pip install --quiet --upgrade --no-deps --target "$judges/$ptxas_wheel" "$ptxas_wheel" >&2 &&
    ln -sf nvidia/cu13/bin/ptxas "$judges/$ptxas_wheel/ptxas"
fi
export PATH=$judges/$ptxas_wheel:$PATH

# Dawn, Chrome's WebGPU, judges the WGSL with its compiler Tint. It comes as a package for Node.
if ! command -v npm >/dev/null; then
  if [[ -n $conda ]]; then
    conda_install node 'nodejs>=20'
    export PATH=$PATH:$judges/node/bin
  else
    apt_install nodejs npm
  fi
fi
dawn_package=webgpu@0.6.2
if [[ ! -f $judges/$dawn_package/installed ]]; then
  echo "Installing $dawn_package in $judges" >&2
  npm install --silent --ignore-scripts --prefix "$judges/$dawn_package" "$dawn_package" >&2 &&
    touch "$judges/$dawn_package/installed"
fi
export NODE_PATH=$judges/$dawn_package/node_modules
