"""What a section found, and how it is printed."""

from dataclasses import dataclass, field

Cell = str | int | float | None
Row = dict[str, Cell]


@dataclass(frozen=True)
class Target:
    what: str
    measured: float
    limit: float
    met: bool
    relation: str


@dataclass
class Report:
    tables: dict[str, list[Row]] = field(default_factory=dict)
    targets: list[Target] = field(default_factory=list)
    disagreements: list[str] = field(default_factory=list)

    def add(self, table: str, row: Row) -> None:
        self.tables.setdefault(table, []).append(row)

    def at_most(self, what: str, measured: float, limit: float) -> None:
        self.targets.append(Target(what, measured, limit, measured <= limit, "<="))

    def at_least(self, what: str, measured: float, limit: float) -> None:
        self.targets.append(Target(what, measured, limit, measured >= limit, ">="))

    def __str__(self) -> str:
        blocks = [f"{title}\n{format_table(rows)}" for title, rows in self.tables.items()]
        verdicts: list[Row] = [
            {
                "target": target.what,
                "measured": target.measured,
                "wanted": f"{target.relation} {format_cell(target.limit)}",
                "verdict": "met" if target.met else "MISSED",
            }
            for target in self.targets
        ]
        if verdicts:
            blocks.append(format_table(verdicts))
        blocks += [f"DISAGREEMENT: {message}" for message in self.disagreements]
        return "\n\n".join(blocks)


def format_cell(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.2f}"
    if isinstance(cell, int):
        return f"{cell:,}"
    return cell or ""


def format_table(rows: list[Row]) -> str:
    columns = []
    for heading in dict.fromkeys(heading for row in rows for heading in row):
        cells = [row.get(heading) for row in rows]
        texts = [heading, *map(format_cell, cells)]
        width = max(map(len, texts))
        align = str.ljust if any(isinstance(cell, str) for cell in cells) else str.rjust
        texts.insert(1, "-" * width)
        columns.append([align(text, width) for text in texts])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
