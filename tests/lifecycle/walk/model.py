"""Models what each source has held, and from that the expected history, without the product."""

from dataclasses import dataclass, field

SHARED_KEYS = (1, 2, 3)
QUIET_DAYS = 0.4  # the share of days on which a full source does not change
FIRST_PERSON = 10  # the key of a row that changes often. After an erasure, the next key is used.


@dataclass
class Rewrites:
    """The effects of prune, correct and erase on a history. A backup has its own copy."""

    complete_from: int = 0
    corrections: list = field(default_factory=list)  # (key, value, first day, end day)
    gone: set = field(default_factory=set)  # erased keys that nothing may bring back
    until: int = 0  # an undo of a load up to this day may be refused

    def rebuilt(self):
        return Rewrites(gone=self.gone)


@dataclass
class Source:
    person: int = FIRST_PERSON
    rewrites: Rewrites = field(default_factory=Rewrites)

    def is_erased(self, key):
        return FIRST_PERSON <= key < self.person

    def check_day(self, versions, day, rows):
        assert not self.rewrites.gone & {key for key, *_ in versions}, "an erased key is back"
        if day < self.rewrites.complete_from:
            return
        mended = {key: v for key, v, start, end in self.rewrites.corrections if start <= day < end}
        expected = {key: mended.get(key, v) for key, v in rows.items() if not self.is_erased(key)}
        found = as_of([each for each in versions if not self.is_erased(each[0])], day)
        assert found == expected, f"as of day {day}"


@dataclass
class States(Source):
    """A source that always holds its whole state. It deletes no rows if it has a watermark."""

    deletes: bool = True
    held: dict = field(default_factory=dict)  # by day, each key's value
    waived: set = field(default_factory=set)  # days loaded with --allow-gaps

    def advance(self, day, chance):
        rows = dict(self.held[max(self.held)]) if self.held else {0: "0"}
        rows = {key: v for key, v in rows.items() if not self.is_erased(key)}
        if self.person in rows and chance.random() < QUIET_DAYS:
            self.held[day] = rows
            return rows
        rows |= dict.fromkeys([100 + day, chance.choice(SHARED_KEYS), self.person], str(day))
        if self.deletes:
            rows.pop(chance.choice([key for key in rows if 0 < key != 100 + day]), None)
        self.held[day] = rows
        return rows

    def check(self, versions, loaded_days):
        assert {day for _, _, *ends in versions for day in ends} <= {*self.held, None}
        for day in loaded_days - self.waived:
            self.check_day(versions, day, self.held[day])

    def check_complete(self, versions):
        self.check_day(versions, max(self.held), self.held[max(self.held)])


@dataclass
class Deltas(Source):
    """A source that delivers each change once.

    Each day adds the key 100 + day, which shows whether that day is in the history.
    """

    sent: dict = field(default_factory=dict)  # by day
    due: set = field(default_factory=set)  # the days that belong in the history
    undone: set = field(default_factory=set)
    seen: set = field(default_factory=set)  # the days that the history has had at any time

    def advance(self, day, chance):
        keys = [100 + day, chance.choice(SHARED_KEYS), self.person]
        self.sent[day] = dict.fromkeys(keys, str(day))
        self.due.add(day)
        return self.sent[day]

    def check(self, versions, loaded_days):
        days, state = days_in(versions), {}
        self.seen |= days
        skipped = {day for day in self.due - days if day < max(days, default=0)}
        assert not skipped, f"the history has jumped over days {skipped}"
        for day in sorted(days):
            state |= self.sent[day]
            self.check_day(versions, day, state)
        since = self.rewrites.complete_from
        began = [(k, start) for k, _, start, _ in versions if start > since]
        sent = [(k, day) for day in days for k in self.sent[day] if day > since]
        assert sorted(each for each in began if not self.is_erased(each[0])) == sorted(
            each for each in sent if not self.is_erased(each[0])
        )

    def check_complete(self, versions):
        assert days_in(versions) == self.due

    def write_off(self, versions, kept, archived):
        """Stops expecting the days of which no copy is left.

        Returns whether the product can detect that gap from the lake.
        """
        gone = self.due - days_in(versions) - kept
        self.due -= gone
        later = archived & self.due - days_in(versions)
        return any(day < max(later, default=0) for day in gone & self.seen)


def days_in(versions):
    return {key - 100 for key, *_ in versions if key > 100}


def as_of(versions, day):
    valid = [(k, v) for k, v, start, end in versions if start <= day and (not end or day < end)]
    assert len(dict(valid)) == len(valid), f"a key has two versions on day {day}"
    return dict(valid)
