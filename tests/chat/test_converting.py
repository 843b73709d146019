from minichat.chat.converting import room_after
from minichat.config.providers_and_models import PROVIDERS
from minichat.config.route import plan
from minichat.core.conversation import Conversation
from minichat.core.params import Params
from minichat.core.parts import Attachment
from minichat.core.turns import Exchange, Turn, Usage


def test_a_file_gets_half_of_what_the_context_and_its_own_message_leave():
    route = plan(Params("demo"), PROVIDERS)
    conversation, prompt = Conversation(), Turn("user")
    usage = Usage(input=590_000, output=10_000)
    answer = Turn("assistant", parent=prompt.id, usage=usage, exchange=Exchange())
    conversation.add(prompt)
    conversation.add(answer)
    beside = Attachment("text", "a.txt", size=360_000)  # 100,000 tokens
    assert room_after(conversation, None, route).tokens == 500_000
    assert room_after(conversation, answer.id, route).tokens == 200_000
    assert room_after(conversation, answer.id, route, [beside]).tokens == 150_000
