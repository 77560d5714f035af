# Sourced by the scripts beside it. `prepare FOLDER REQUIREMENT [PIP OPTION...]` builds valent into
# a virtual environment, again only when the source has changed, and activates it.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

is_stale() {
  local sources=("$root"/{pyproject.toml,CMakeLists.txt,cpp,python,models})
  [ ! -e "$1" ] || [ -n "$(find "${sources[@]}" -type f ! -name '*.pyc' -newer "$1" -print -quit)" ]
}

prepare() {
  local environment=$root/$1 requirement=$2
  shift 2
  if is_stale "$environment/built"; then
    echo "Building valent into $environment; this takes a minute or two." >&2
    "${PYTHON:-python3}" -m venv "$environment"
    (cd "$root" && "$environment/bin/python" -m pip install --quiet "$requirement" "$@" >&2)
    touch "$environment/built"
  fi
  export PATH=$environment/bin:$PATH
}
