from minichat.demo.script import Answer, Say, Think


async def test_find_goes_through_answers_and_their_reasoning_and_counts(start, gateway):
    filler = "filler\n\n" * 30
    gateway.script(
        Answer(Think(f"{filler}a buried Needle\n\n{filler}"), Say("first **needle** shown")),
        Answer(Think("a late needle"), Say("nothing")),
    )
    async with start(size=(80, 24)) as user:
        await user.say("one")
        await user.say("two")
        await user.enter("/find needle")
        await user.sees("1 of 3", "▸ Thought")
        await user.press("n")
        await user.sees("2 of 3 · in the reasoning", "a buried Needle")
        await user.press("n")
        await user.sees("3 of 3", "a late needle")
        await user.press("N", "N", "N")
        await user.sees("3 of 3", "a late needle")
        await user.press("escape")
        await user.misses("a late needle")
        await user.press("/", *"needles")
        await user.sees("no match")
        await user.press("backspace")
        await user.sees("of 3")
