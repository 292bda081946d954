"""The cells of workbooks and parquet files. Their libraries are slow to import, so they wait."""

import datetime
import warnings
from pathlib import Path
from typing import Any

from cmqr.support.errors import CmqrError


def read_sheets(path: Path) -> dict[str, list[list[Any]]]:
    """The rows of each visible sheet, by its title. A merged cell fills its first column."""
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")
            book = openpyxl.load_workbook(file, data_only=True, keep_links=False)
    except Exception as error:  # It lets through whatever its zip and XML readers raise.
        raise CmqrError(
            f"{path.name} is damaged or is not an .xlsx workbook; save it as .xlsx or CSV."
        ) from error
    sheets = {}
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            grid = sheets[sheet.title] = [[_shown(cell) for cell in row] for row in sheet.rows]
            for merged in sheet.merged_cells.ranges:
                left = merged.min_col - 1
                for row in grid[merged.min_row : merged.max_row]:
                    row[left] = grid[merged.min_row - 1][left]
    return sheets


def _shown(cell: Any) -> Any:
    """As the person saw it: Excel keeps a typed `1:05` as 65 minutes, and `50%` as a half."""
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        return f"{clock}:{seconds:02g}" if "s" in cell.number_format.lower() else clock
    if isinstance(value, int | float) and cell.number_format.endswith("%"):
        return f"{100 * value:g}%"
    return value


def read_parquet(path: Path) -> list[dict[str, Any]]:
    """Leaves on disk the videos that a Hub export may hold, and keeps their names."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            wanted = [
                f"{column.name}.path"
                if pa.types.is_struct(column.type) and column.type.get_field_index("path") >= 0
                else column.name
                for column in file.schema_arrow
                if not (pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type))
            ]
            return file.read(wanted).to_pylist()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise CmqrError(f"{path.name} is cut short or damaged; download it again.") from error
