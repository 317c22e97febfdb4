#!/usr/bin/env bash
# The slow half of ./run. `setup.sh app` installs what Harken needs; `setup.sh train` adds the trainer, and
# `setup.sh test` adds that and whatever else the tests need.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
purpose=$1
root=$(pwd -P)
venv=$root/.venv
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
source packaging/functions.sh

# An environment is invalid if its checkout has moved, or its interpreter is missing or of another version.
is_environment_valid() {
  [[ ! -f $venv/installed-app || $(<"$venv/installed-app") == "$root" ]] &&
    [[ $("$venv/bin/python" --version 2>/dev/null) == "Python $python_version."* ]]
}

if has_command flock; then
  exec 9<packaging/setup.sh
  flock --nonblock 9 || { log "waiting for another installation to finish" && flock 9; }
fi

[[ -n $package_manager ]] || log "no known package manager; docs/installing.md lists the libraries that Harken needs"
install_system_packages app
[[ $purpose != test ]] || install_test_packages

ensure_uv
is_environment_valid || create_environment "$venv"
verify_llama "$venv" || install_llama "$venv"
extras=
if has_nvidia_gpu; then extras=gpu; fi
[[ $purpose != test ]] || extras=${extras:+$extras,}dev
log "installing Python packages"
install_packages "$venv" --compile-bytecode --editable ".${extras:+[$extras]}"
install_speaker_weights "$venv"
[[ $purpose == app ]] || install_trainer "$venv/training"
"$venv/bin/python" -m compileall -q assistant gui models # or the first start would
echo "$root" | tee "$venv/installed-app" >"$venv/installed-$purpose"
