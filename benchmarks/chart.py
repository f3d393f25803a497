"""The load benchmark's medians as bars, with a panel for each workload that has peers."""

from statistics import median

from report import OURS, Results, Runs

WIDTH, LABEL, LONGEST, LINE = 400, 90, 240, 18
FONT = 'font-family="sans-serif" font-size="12"'


def draw(results: Results) -> str:
    panels = {
        f"{s.name}, {load.name}": runs for (s, load), runs in results.items() if len(runs) > 1
    }
    height = (max(map(len, panels.values())) + 2) * LINE
    size = f'width="{2 * WIDTH + 10}" height="{(len(panels) + 1) // 2 * height + 10}"'
    text = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {FONT}>\n<rect {size} fill="white"/>\n'
    for number, (title, runs) in enumerate(panels.items()):
        x, y = 10 + number % 2 * WIDTH, 24 + number // 2 * height
        text += f'<g transform="translate({x} {y})">\n{panel(title, runs)}</g>\n'
    return text + "</svg>\n"


def panel(title: str, runs: dict[str, Runs]) -> str:
    seconds = {name: median(own.seconds) for name, own in runs.items()}
    text = f'<text font-weight="bold">{title}</text>\n'
    for line, name in enumerate(sorted(seconds, key=seconds.get), 1):
        y, length = line * LINE, round(seconds[name] / max(seconds.values()) * LONGEST)
        colour = "#1f6feb" if name == OURS else "#afb8c1"
        text += (
            f'<text y="{y}">{name}</text>'
            f'<rect x="{LABEL}" y="{y - 11}" width="{length}" height="13" fill="{colour}"/>'
            f'<text x="{LABEL + length + 5}" y="{y}">{seconds[name]:.1f} s</text>\n'
        )
    return text
