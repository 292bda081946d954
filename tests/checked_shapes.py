"""A pytest plugin that checks every annotated shape in `cmqr.model`."""

from importlib.util import cache_from_source

from jaxtyping import _import_hook, install_import_hook

# jaxtyping 0.3.11 passes an argument that Python 3.15 has dropped.
_import_hook.cache_from_source = lambda path, _, **options: cache_from_source(path, **options)
install_import_hook("cmqr.model", "beartype.beartype")
