"""The page's first words: what one run's gaps come to, or which of many runs leads."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ..pack.benchmarks import MULTILINGUAL
from ..pack.text import joined, listed
from ..stats.compare import MAX_LOSS
from ..stats.estimates import DIFFERENT_ITEMS, full_marks, scale
from ..stats.lines import Gap, Standing, language_name, mean_languages, means_in_words
from ..stats.summary import Block, Summary
from .document import BAD, GOOD, UNDECIDED, Column, Headline, Measure, Ranking, Row
from .gate import best_checkpoints, english_verdicts
from .sections import MOST_LANGUAGES_NAMED, chance_sentence, gap_name, luck_sentence, score_cell

_WORST_FIRST = (BAD, UNDECIDED, "", GOOD)


def run_headline(summary: Summary) -> Headline:
    [block] = summary.tabled
    guessing = [language_name(code) for line in block.lines for code in line.at_chance]
    of_gaps = _gaps_headline(block, guessing)
    if not guessing:
        return of_gaps
    lines = [of_gaps.words, *of_gaps.lines] if of_gaps.tone else of_gaps.lines
    return Headline(chance_sentence(summary, block), lines, BAD)


def with_chance_first(headline: Headline, summary: Summary, judged: Block) -> Headline:
    """A verdict on several runs. It is no good news while the `judged` one has a language at chance."""
    words = f"{chance_sentence(summary, judged)} {headline.words}".lstrip()
    tone = BAD if any(line.at_chance for line in judged.lines) else headline.tone
    return Headline(words, headline.lines, tone)


def _gaps_headline(block: Block, guessing: Sequence[str]) -> Headline:
    """Each language is below English, or is not, or has too little data to say, or is only `guessing`."""
    gaps = block.gaps
    if not gaps:
        return _headline_without_gaps(block)
    if not any(gap.figure.has_interval for gap in gaps):
        return Headline("The gaps have no intervals, so any of them could be chance.", tone=UNDECIDED)
    below = [gap for gap in gaps if gap.is_clear and gap.figure.value < 0]
    every, losing = _language_names(gaps), _language_names(below)
    settled = {*losing, *guessing}
    in_doubt = [gap for gap in gaps if _is_in_doubt(gap) and language_name(gap.code) not in settled]
    doubtful = _language_names(in_doubt)

    lines = _loss_lines(block, below)
    earned = [gap for gap in reversed(gaps) if gap.code not in gap.line.at_chance]
    if above := [gap_name(gap) for gap in earned if gap.is_clear and gap.figure.value > 0]:
        lines.append(f"Above English: {listed(above)}.")
    if luck := luck_sentence(block):
        lines.append(luck)
    if untested := [gap_name(gap) for gap in gaps if not gap.figure.has_interval]:
        lines.append(f"Not tested, for lack of an interval: {listed(untested)}.")
    if below and doubtful:
        lines.append(f"Too little data to say for {listed(doubtful)}.")
    lines += _possible_loss_lines(in_doubt if below else gaps)
    if (settled or doubtful) and (spared := set(every) - {*settled, *doubtful}):
        lines.append(f"No clear loss in {joined(sorted(spared), 'or')}.")

    if below:
        where = " on at least one benchmark" if len(block.lines) > 1 else ""
        return Headline(f"{_subject(losing, every)} below English{where}.", lines, BAD)
    if doubtful:
        words = f"Too little data to say whether {_subject(doubtful, every)} below English."
        return Headline(words, lines, UNDECIDED)
    return Headline("No language is clearly below English.", lines)


def _headline_without_gaps(block: Block) -> Headline:
    means = [
        f"{mean.number} on {line.benchmark.title}"
        for line in block.lines
        if (mean := score_cell(line, MULTILINGUAL)).has_value
    ]
    words = f"The mean over the languages is {joined(means)}." if means else "No gap to show."
    if any(line.gaps for line in block.lines):
        return Headline(words)
    return Headline(words, ["A gap needs the same questions in English and in another language."])


def _is_in_doubt(gap: Gap) -> bool:
    """It has a star, or does not rule out the loss that the gate would have to."""
    return gap.figure.high < 0 or not -100 * gap.share(gap.figure.low) < MAX_LOSS


def _subject(names: Sequence[str], every: Sequence[str]) -> str:
    who = f"{len(names)} of {len(every)} languages" if len(names) > MOST_LANGUAGES_NAMED else joined(names)
    return f"{who} {'score' if len(names) > 1 else 'scores'}"


def _language_names(gaps: Iterable[Gap]) -> list[str]:
    return list(dict.fromkeys(language_name(gap.code) for gap in gaps))


def _points(gap: Gap, value: float) -> str:
    benchmark = gap.line.benchmark
    out_of = f" of {full_marks(benchmark, gap.line.metric)}" if scale(benchmark) == 1 else ""
    return f"{abs(value) * scale(benchmark):.1f}{out_of} points"


def _loss_lines(block: Block, below: Sequence[Gap]) -> list[str]:
    largest, lines = block.gaps[0], []
    if largest.figure.value < 0 and not largest.is_clear:
        amount = _points(largest, largest.figure.value)
        lines.append(f"The largest loss is in {gap_name(largest)}: {amount}, which may be luck.")
    if below:
        clear, which = below[0], "clear loss" if lines else "loss"
        causes = [cause.sentence for cause in block.causes[clear.line.benchmark.name].get(clear.code, [])]
        sentence = f"The largest {which} is in {gap_name(clear)}: {_points(clear, clear.figure.value)}."
        lines.append(" ".join([sentence, *causes[:1]]))
    amounts: dict[str, list[str]] = {}
    for mean in (Gap(line, MULTILINGUAL, 1) for line in block.lines if MULTILINGUAL in line.gaps):
        if mean.figure.high < 0 and mean.figure.paired_by != DIFFERENT_ITEMS and mean.line.rises:
            amount = f"{_points(mean, mean.figure.value)} on {mean.line.benchmark.title}"
            amounts.setdefault(mean_languages(mean.line.benchmark, mean.line.mean_of), []).append(amount)
    return lines + [f"The mean of {codes} loses {joined(each)}." for codes, each in amounts.items()]


def _possible_loss_lines(gaps: Sequence[Gap]) -> list[str]:
    if not (allowing := [gap for gap in gaps if gap.figure.low < 0]):
        return []
    widest = min(allowing, key=lambda gap: gap.share(gap.figure.low))
    return [f"A loss of {_points(widest, widest.figure.low)} is not ruled out for {gap_name(widest)}."]


def leader_headline(summary: Summary, ranking: Ranking) -> tuple[Headline, Block]:
    """With the run that leads. What became of English in any training is part of it, and sets its colour."""
    sweeps = summary.tabled_sweeps
    english = [entry for sweep in sweeps for entry in english_verdicts(summary, sweep).items()]
    english.sort(key=lambda entry: _WORST_FIRST.index(entry[1].tone))
    if sweeps and sweeps[0].rankings and len(sweeps[0].places) == len(summary.tabled):
        step, tone = (english[0][0], english[0][1].tone) if english else (sweeps[0].rankings[0].best, "")
        choices = [choice for choice in sweeps[0].rankings if choice.best == step]
        words = f"Step {step} scores highest of {len(summary.tabled)} checkpoints in {choices[0].title}."
        headline = Headline(words, best_checkpoints(summary), tone)
        leader = summary.blocks[sweeps[0].places[step]]
    else:
        headline, leader = _ranking_headline(summary, ranking)
    if not english:
        return headline, leader
    worst, *others = (verdict for _, verdict in english)
    lines = [*worst.lines, *(" ".join([other.words, *other.lines]) for other in others), *headline.lines]
    tone = min(worst.tone, headline.tone, key=_WORST_FIRST.index)
    return Headline(f"{headline.words} {worst.words}", lines, tone), leader


def _ranking_headline(summary: Summary, ranking: Ranking) -> tuple[Headline, Block]:
    # A model's likelihood run is no rival of its generated one, and must not keep that from winning.
    runs = [block.run for block in summary.tabled]
    beside = [found.run for found in summary.knowledge if found.generated in runs]
    rivals = [place for place, run in enumerate(runs) if run not in beside]
    rows = max(([row for row in group.rows if row.run in rivals] for group in ranking.groups), key=len)
    if len(rows) == 1:
        words = "No two of these runs were asked alike, so none is ranked."
        return Headline(words, tone=UNDECIDED), summary.tabled[rows[0].run]
    ranked = {row.run for row in rows}
    left_out = [runs[place].title for place in rivals if place not in ranked]
    lines = [f"Not asked like the others, and so not ranked: {joined(left_out)}."] if left_out else []
    wins, standings, judged = Counter[int](), set(), []
    for place in _deciding_columns(ranking):
        column = ranking.columns[place]
        scored = [row for row in rows if row.cells[place].has_value]
        if not scored:
            continue
        judged.append(column)
        wins.update(row.run for row in scored if row.cells[place].standing is Standing.BEST)
        standings |= {row.cells[place].standing for row in scored}
        lacking = [row.label for row in rows if not row.cells[place].has_value]
        left_out += lacking
        what = f"{column.measure.benchmark.title}, {_judged_in(summary, [column])}"
        lines.append(f"{what}: {_winner(scored, place, lacking, len(rivals))}")
    leaders = [row for row in rows if wins[row.run] == max(wins.values(), default=0)]
    leader = summary.tabled[leaders[0].run]
    if left_out or not wins:
        names = list(dict.fromkeys(left_out)) or [row.label for row in rows]
        return Headline(f"No winner, because {listed(names)} cannot be ranked.", lines, UNDECIDED), leader
    words = f"{listed(row.label for row in leaders)} {'score' if len(leaders) > 1 else 'scores'} highest"
    words += f" in {_judged_in(summary, judged)}"
    if len(judged) > 1:
        words += (
            f" on {wins[leaders[0].run]} of {len(judged)} benchmarks{' each' if len(leaders) > 1 else ''}"
        )
    if Standing.UNTESTED in standings:
        return Headline(f"{words}, but the data allows no test.", lines, UNDECIDED), leader
    return Headline(f"{words}, with ties." if Standing.TIED in standings else f"{words}.", lines), leader


def _deciding_columns(ranking: Ranking) -> Iterable[int]:
    """A benchmark is judged by its mean, or else by its first language."""
    places: dict[Measure, int] = {}
    for place, column in enumerate(ranking.columns):
        if column.measure not in places or column.language == MULTILINGUAL:
            places[column.measure] = place
    return places.values()


def _judged_in(summary: Summary, columns: Sequence[Column]) -> str:
    names = [language_name(column.language) for column in columns if column.language != MULTILINGUAL]
    means = [column.measure.benchmark for column in columns if column.language == MULTILINGUAL]
    lines = [line for block in summary.tabled for benchmark in means if (line := block.line(benchmark))]
    if lines:
        names.insert(0, f"the mean {means_in_words((line.benchmark, line.mean_of) for line in lines)}")
    return joined(list(dict.fromkeys(names)), "or")


def _winner(scored: Sequence[Row], place: int, lacking: Sequence[str], runs: int) -> str:
    """`scored` are those of all the `runs` that are ranked in this column."""
    best = [row for row in scored if row.cells[place].standing is Standing.BEST] or scored
    tied = [row for row in scored if row.cells[place].standing is Standing.TIED]
    parts = [f"{listed(row.label for row in best)} with {best[0].cells[place].text}"]
    if len(scored) < runs:
        parts.append(f"among {len(scored)} of the {runs} runs")
    if tied:
        parts.append(f"tied with {tied[0].label}" if len(tied) == 1 else f"tied with {len(tied)} others")
    elif any(row.cells[place].standing is Standing.UNTESTED for row in scored):
        parts.append("with no interval to test it")
    elif len(best) < len(scored) == runs:
        parts.append("clear of the rest")
    sentence = f"{', '.join(parts)}."
    return f"{sentence} Left out, for lack of that score: {joined(lacking)}." if lacking else sentence
