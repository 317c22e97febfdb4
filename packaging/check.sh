#!/usr/bin/env bash
# Installs Harken in each of the ways that it ships, outside the checkout, and has each answer a spoken command and
# a spoken question. All three are made from the last commit; the wheel and the bundle are left in dist/.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
python=$root/.venv/bin/python
"$root/run" setup

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export XDG_CONFIG_HOME=$scratch/config XDG_DATA_HOME=$scratch/data
source "$root/packaging/functions.sh"
ensure_uv
git clone --quiet "$root" "$scratch/source"

cd "$root"
read -ra models < <("$python" -c 'from tests.support.models import *; print("--stt", STT, "--llm", LLM, "--voice", VOICE)')
"$python" - "$scratch" <<'PYTHON'
import sys
import soundfile
from tests.support.speech_fixtures import SAMPLE_RATE, synthesize_speech

soundfile.write(f"{sys.argv[1]}/command.wav", synthesize_speech("Set a timer for three minutes."), SAMPLE_RATE)
soundfile.write(f"{sys.argv[1]}/question.wav", synthesize_speech("What is the capital of France?"), SAMPLE_RATE)
PYTHON
cd "$scratch"

install() {
  create_environment "$scratch/$1"
  install_llama "$scratch/$1"
  install_packages "$scratch/$1" "${@:2}"
  install_speaker_weights "$scratch/$1"
}

answers() {
  echo "== $1"
  rm -f reply.wav
  "$2" ask --audio command.wav --json --dry-run "${models[@]}" | grep -F timer.start
  "$2" ask --audio question.wav --json --speak-to reply.wav "${models[@]}" | grep -F Paris
  test "$(wc -c <reply.wav)" -gt 10000
}

"$uv" build --quiet --wheel --python "$python" --out-dir "$root/dist" ./source
install from-wheel "$root/dist/harken-$("$python" -c 'import importlib.metadata as m; print(m.version("harken"))')"-*.whl
answers wheel from-wheel/bin/harken

install from-git "harken @ git+file://$scratch/source"
answers "git URL" from-git/bin/harken

install_packages "$scratch/from-wheel" pyinstaller
from-wheel/bin/pyinstaller --noconfirm --log-level WARN --distpath "$root/dist" source/packaging/harken.spec
cp -a "$root/dist/harken" bundle
rm -rf from-wheel from-git source # so that the bundle cannot lean on them
answers bundle bundle/harken
