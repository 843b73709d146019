"""Text with the word statistics of a real history, for the search index."""

from random import Random

from benchmarks.rig.corpus import WORDS

SIZE, POOL = 30_000, 2_000_000
RARE = "zyzzyva"
CHINESE = "缓存 模型 延迟 数据 问题 函数 测试 结果 请求 内存 线程 优化"
ONSETS = "b c d f g h l m n p r s t v w ch pr st tr"
SYLLABLES = [
    start + vowel + end
    for start in ONSETS.split()
    for vowel in "aeiou"
    for end in ("", "", "n", "r", "s")
]


class Vocabulary:
    """A word's frequency is inverse to its rank. One passage in ten is Chinese."""

    def __init__(self, seed: int) -> None:
        rng = Random(seed)
        english = dict.fromkeys(WORDS)
        while len(english) < SIZE:
            english["".join(rng.choices(SYLLABLES, k=rng.randint(2, 4)))] = None
        characters = [chr(code) for code in rng.sample(range(0x4E00, 0x9FA0), 2_500)]
        chinese = CHINESE.split() + [
            "".join(rng.choices(characters, k=2)) for _ in range(SIZE // 5)
        ]
        # Passages are cut from long runs, as drawing every word would take minutes.
        self._english = _zipf(rng, list(english), POOL)
        self._chinese = _zipf(rng, chinese, POOL // 10)

    def text(self, rng: Random, fewest: int, most: int) -> str:
        pool, space = (self._chinese, "") if rng.random() < 0.1 else (self._english, " ")
        start = rng.randrange(len(pool) - most)
        return space.join(pool[start : start + rng.randint(fewest, most)])


def _zipf(rng: Random, words: list[str], count: int) -> list[str]:
    return rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=count)
