#!/usr/bin/env bash
# Gradescope runs this once, with the network, to build its image.
set -euo pipefail
cd "$(dirname "$0")"
umask 022

if ! command -v uv >/dev/null || ! ldconfig -p | grep libseccomp >/dev/null; then
  if command -v apt-get >/dev/null; then
    apt-get update
    apt-get install -y libseccomp2 python3-pip
  else
    dnf install -y libseccomp python3-pip
  fi
  python3 -m pip install --target "$PWD/tools" uv
  PATH="$PWD/tools/bin:$PATH"
fi

# Notebooks run as another user, who cannot read a Python in root's home.
uv="$(command -v uv)"
UV_PYTHON_INSTALL_DIR="$PWD/python" PATH=/usr/bin:/bin \
  "$uv" venv --no-project --no-config --python {{ python }} venv
uv pip install --python venv --compile-bytecode -r requirements.txt
echo "$PWD/src" > "$(venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/jeton.pth"
venv/bin/python -m compileall -q src
