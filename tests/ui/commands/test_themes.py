async def test_themes_preview_live_and_a_bad_one_is_skipped(start, home):
    (home / "themes").mkdir(parents=True)
    (home / "themes" / "broken.toml").write_text("accent = 3")
    async with start() as user:
        await user.enter("/theme")
        await user.sees("Skipped")
        await user.type("minichat-l")
        await user.until(lambda: user.app.painter.theme.name == "minichat-light")
        await user.press("escape")
        await user.until(lambda: user.app.painter.theme.name == "minichat-dark")
        await user.enter("/theme terminal")
    async with start() as user:
        assert user.app.painter.theme.name == "terminal"
