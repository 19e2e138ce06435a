"""How much a process's speed depends on where its stack and heap happen to lie."""

from statistics import median

from .tables import Row
from .tool import ask


def table(processes: int) -> list[Row]:
    runs = [ask("measure", "process", 40) for _ in range(processes)]
    return [
        {
            "algorithm": rows[0]["algorithm"],
            "slowest_over_median": [
                max(costs) / median(costs)
                for costs in zip(*(row["costs"] for row in rows), strict=True)
            ],
        }
        for rows in zip(*runs, strict=True)
    ]
