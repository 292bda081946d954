"""A pytest plugin that checks every annotated shape in `cmqr.model`."""

from jaxtyping import _import_hook, install_import_hook


class Loader(_import_hook._JaxtypingLoader):
    """Keeps no bytecode: jaxtyping 0.3.11 does that by calls that Python 3.15 has changed."""

    def exec_module(self, module):
        exec(self.source_to_code(self.get_data(self.path), self.path), vars(module))


_import_hook._JaxtypingLoader = Loader
install_import_hook("cmqr.model", "beartype.beartype")
