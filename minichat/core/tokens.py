"""Token counts for text that no server has counted yet."""


def estimate_tokens(text: str) -> int:
    """Four ASCII characters make a token, and a CJK character makes most of one."""
    if text.isascii():
        return (len(text) + 3) // 4
    return (len(text.encode(errors="replace")) + 3) // 4
