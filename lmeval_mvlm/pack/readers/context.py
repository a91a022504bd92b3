"""What the words around a claim do to it: deny it, suppose it, or merely list it."""

from .passage import Claim, Passage
from .symbols import Shape, pattern
from .walks import listed_mentions
from .words import Words

# The patterns for what comes before are matched backwards from it.
_DISOWNED = pattern("""
    (?<! [MENTION] ) wrong | right? [word comma]? unlike | right? [is choose know]{0,3} not
""")
_UNSAID_BEFORE = pattern("[^PAUSE therefore]{0,40}? if")
_UNSAID_AFTER = pattern("""
    (?! (?<= label ) if ) [is maybe right answer option]{0,5} if | [^PAUSE]{0,12} question
  | [is maybe therefore option answer right]{0,3}
    (?: (?: not (?: is? [right answer] | is? (?= [PAUSE] ) ) | right is? not ) (?! option? [MENTION] )
      | wrong (?! word ) | is wrong | dash wrong answer )
""")
_DOUBTED_BEFORE = pattern("""
    option{0,2}
    (?: [is choose maybe therefore]{0,3} [not none]
      | is? right? answer right? (?: [is choose]? not | comma? unlike )
      | [is colon]? unlike
      | [is colon]? option? wrong (?= [END therefore] )
      | [PLAIN]{1,2} [not unlike] )
  | [^PAUSE therefore]{0,40}? know | newline{0,2} colon? exists word{0,2} option
""")
_DOUBTED_AFTER = pattern("""
    [is maybe therefore option answer exists picture]{0,4} (?: not (?! option? [MENTION] ) | wrong )
  | (?<! text ) [PLAIN]{1,2} is? (?: not (?! option? [MENTION] ) | wrong )
  | [colon dash stop] word? is? (?: wrong | not is? right ) (?! [is colon]? option? [MENTION] )
  | [^END MENTION]{0,6} but [^END not MENTION]{0,8}? is option? [MENTION] [END]
""")
_CONDITION_BEFORE = pattern("[^END]{0,40}? if")
# "I am not sure, but it looks like B" is an answer.
_REFUSAL = pattern("""
    none
  | (?: refusal | not [^PAUSE and]{0,10} know | know not{1,2} is? (?= [PAUSE] ) )
    (?! [^END]{0,10} but [is choose]{1,3} [MENTION] [END] )
""")


class Context(Passage):
    def __init__(self, words: Words) -> None:
        super().__init__(words)
        self._backwards = self.symbols[::-1]
        # The mentions that open the lines of a walk through the options, as an ordered set.
        self.listed = dict.fromkeys(listed_mentions(self) if self.has_rivals else ())

    def _before(self, backwards: Shape, position: int) -> bool:
        return bool(backwards.match(self._backwards, len(self.symbols) - position))

    def stands(self, claim: Claim) -> bool:
        """Not so in "I don't think the answer is B", "B is wrong", "if it were B" and "is it B?"."""
        return not self._is_mention(claim.at) or not (
            self._before(_DISOWNED, claim.start)
            or self._before(_UNSAID_BEFORE, claim.at)
            or _UNSAID_AFTER.match(self.symbols, claim.at + 1)
        )

    def is_doubted(self, position: int) -> bool:
        """As in "rather than B", "B does not bark", "let me check B" and "B is close, but it is C"."""
        return self._is_mention(position) and bool(
            self._before(_DOUBTED_BEFORE, position) or _DOUBTED_AFTER.match(self.symbols, position + 1)
        )

    def _is_mention(self, position: int) -> bool:
        """Any other claim is a statement, whose negation is part of its answer."""
        return self.token_at[position] in self.words.mentions

    def is_put_forward(self, claim: Claim) -> bool:
        is_passed_over = claim.at in self.listed or self.is_doubted(claim.at)
        return self.stands(claim) and not is_passed_over

    def is_conditional(self, position: int) -> bool:
        """As in "if the poles are alike, B"."""
        return self._before(_CONDITION_BEFORE, position)

    def refuses(self, start: int = 0, end: int = 2**62) -> bool:
        return bool(_REFUSAL.search(self.symbols, start, end))
