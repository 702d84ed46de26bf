#!/usr/bin/env bash
# Install the last commit into new environments outside the checkout, and do the main job in each.
#
#     tests/installs.sh [TORCH_VERSION...]
#
# For each version named, the tests run against an installed wheel too.
set -euo pipefail
checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export COUNTERFOIL_CACHE=$work/cache
git clone --quiet "$checkout" source

environment() {
  deactivate 2>/dev/null || true
  rm -rf environment run report shared
  "${PYTHON:-python3}" -m venv environment
  source environment/bin/activate
  pip install --quiet "$@"
}

main_job() {
  counterfoil corpus sotu --dump | tail -n 2000 > texts.txt
  counterfoil train texts.txt --out run --minutes 0.1
  counterfoil export run --out shared
  test "$(counterfoil sample shared -n 3 | wc -l)" = 3
  counterfoil review run --out report --quick > /dev/null
  test -s report/index.html
}

refuses_without() {
  { counterfoil "${@:2}" 2>&1 < /dev/null || true; } | grep "pip install.*\[$1\]"
}

locked=$(grep '^torch==' source/requirements.lock)
python3 -m pip wheel --quiet --no-deps --wheel-dir . ./source
wheel=$(ls "$work"/counterfoil-*.whl)

echo "== From the wheel, with no extras"
environment "$wheel" "$locked"
main_job
test -f environment/lib/*/site-packages/counterfoil/py.typed
refuses_without web serve run
refuses_without pretrained transfer pretrained:sentiment --to positive
pip install --quiet "counterfoil[web]"  # As the message says. pip finds that it is installed.
python -c "import counterfoil.web.server"

echo "== From a git URL, with the extras"
environment "counterfoil[web,pretrained] @ git+file://localhost$checkout" "$locked"
main_job
echo "The soup was cold." | counterfoil transfer pretrained:sentiment --to positive
coproc counterfoil serve run --port 0 2>&1
read -r _ address <&"${COPROC[0]}"
curl --silent --fail --noproxy '*' "$address" | grep --quiet app.js
pkill -P "$COPROC_PID" || kill "$COPROC_PID"

for version in "$@"; do
  echo "== The tests, with PyTorch $version"
  environment "$wheel[dev]" "torch==$version"
  (cd source && OMP_NUM_THREADS=1 pytest --quiet --numprocesses 2 --dist loadfile)
done
