# Shared by the checks that work outside the checkout. Source it.
set -euo pipefail
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export ATTACHMENT_RUNTIME_CACHE="$scratch/cache"
unset VIRTUAL_ENV PYTHONPATH DISPLAY
newest=3.$(($(sed -n 's/^requires-python.*<3\.\([0-9]*\).*/\1/p' "$checkout/pyproject.toml") - 1))

# Copies what a commit would hold into $scratch/source, so that no stale build output gets into a wheel.
copy_source() {
    mkdir "$scratch/source"
    git -C "$checkout" ls-files -z --cached --others --exclude-standard |
        tar -C "$checkout" --null --ignore-failed-read -T - -cf - | tar -C "$scratch/source" -xf -
}

# Fails unless the image $2 has at least $3 colours. $1 is a Python that has Pillow.
check_picture() {
    "$1" -c '
import sys
from PIL import Image
colours = len(Image.open(sys.argv[1]).getcolors(2**24))
sys.exit(f"{sys.argv[1]} has only {colours} colours" if colours < int(sys.argv[2]) else 0)' "$2" "$3"
}
