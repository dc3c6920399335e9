#!/usr/bin/env bash
# Gradescope runs this once, with the network, to build its image.
set -euo pipefail
cd "$(dirname "$0")"

if ! command -v uv >/dev/null || ! ldconfig -p | grep libseccomp >/dev/null; then
  apt-get update
  apt-get install -y libseccomp2 python3-pip
  python3 -m pip install --target "$PWD/tools" uv
  PATH="$PWD/tools/bin:$PATH"
fi

uv venv --no-project --python {{ python }} venv
uv pip install --python venv --compile-bytecode -r requirements.txt
echo "$PWD/src" > "$(venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/jeton.pth"
venv/bin/python -m compileall -q src
