"""The text of a request that is asked without its image."""


class BlindContext(str):
    """lm-eval joins the system instruction to the prompt, and here no image stands between them."""

    system = text = ""

    @classmethod
    def of(cls, context: str, text: str) -> "BlindContext":
        blind = cls(context)
        blind.system, blind.text = context.removesuffix(text), text
        return blind
