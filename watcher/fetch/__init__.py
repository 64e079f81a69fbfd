"""Asking strangers' servers for files, at a bounded cost and only at public addresses."""

import sys

# Where it can, httpx loads its own command line too, with Click, Rich and Pygments. It does well without.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
