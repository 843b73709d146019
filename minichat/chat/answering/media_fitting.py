"""Stand-ins: converted copies that are sent in the place of what a turn holds.

They are stored with the conversation, so that every later request has the same bytes.
"""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from minichat.chat.context import part_tokens, sent_files
from minichat.chat.conversions import Maker
from minichat.chat.record import Record
from minichat.config.route import Route
from minichat.core.errors import AttachmentError
from minichat.core.events import Notice
from minichat.core.language import joined, phrase
from minichat.core.parts import Attachment
from minichat.core.text import short_size
from minichat.wire import body
from minichat.wire.request import Request

# Shrinking goes further than it must, so that the next few turns keep the same cached prefix.
_FILL = 0.85


class MediaFitter:
    def __init__(self, record: Record, tip: str | None) -> None:
        self._record, self._conversation = record, record.conversation
        self._tip = tip
        files = sent_files(record.conversation, tip).values()
        parts = (part for file in files for part in file.as_sent({}) if part.kind != "text")
        self._parts = {part.stand_in_key: part for part in parts}
        self._smallest: set[str] = set()  # those that can't be shrunk further

    @property
    def in_use(self) -> dict[str, Attachment]:
        return {key: new for key, new in self._conversation.stand_ins.items() if key in self._parts}

    @property
    def videos(self) -> list[Attachment]:
        sent = (each for part in self._parts.values() for each in self._sent(part))
        stored = (each for each in sent if each.kind == "video" and each.sha256)
        return list({each.sha256: each for each in stored}.values())

    async def mend(self, route: Route) -> None:
        """Convert what this model's server would refuse, as a file made for another model."""
        vision = route.family.vision
        if not self._parts:
            return
        from minichat.attach.reconvert import exceeds_max_side, may_be_refused, mend
        from minichat.attach.room import Room
        from minichat.chat.converting import convert, room_after, target_for

        for part in self._parts.values():
            await self._inline(part, route)
            await self._clip_or_stills(part, route)
            sent = self._sent(part)
            too_large = not route.scales_images and any(map(exceeds_max_side, sent))
            if not (too_large or any(may_be_refused(each, vision) for each in sent)):
                continue
            room = room_after(self._conversation, self._tip, route)
            room.tokens += part_tokens(sent, vision) // 2  # its own share is free again
            room.videos = Room.videos  # the whole request is counted afterwards
            make = partial(mend, self._stored(part))
            self._use_converted(part, await convert(self._record, make, target_for(route), room))
            await self._inline(part, route)  # mending starts again from the turn's own file

    async def _inline(self, part: Attachment, route: Route) -> None:
        """For a server that takes no image URL, or no GIF."""
        sent, provider = self._sent(part)[0], route.provider
        is_refused_link = sent.url and not provider.fetches_images
        is_refused_gif = sent.media_type == "image/gif" and not provider.takes_gifs
        if sent.kind != "image" or not (is_refused_link or is_refused_gif):
            return
        from minichat.attach.image.inline import inline_image

        self._use_converted(part, await self._convert(partial(inline_image, sent), route))

    async def _clip_or_stills(self, part: Attachment, route: Route) -> None:
        """Some servers drop a video without a word, and the model then makes up an answer."""
        from minichat.attach.reconvert import as_stills
        from minichat.chat.converting import convert, room_after, target_for

        if part.kind != "video" or not part.sha256:
            return
        target = target_for(route)
        goes_as_stills = self._sent(part)[0].kind == "image"
        if target.takes_video or target.wants_clip:
            if goes_as_stills:
                self._use(part, part)
        elif not (goes_as_stills or self._was_answered_by(part, route)):
            room = room_after(self._conversation, self._tip, route)
            room.tokens += part_tokens([part], room.vision) // 2  # its own share is free again
            make = partial(as_stills, part)
            self._use_converted(part, await convert(self._record, make, target, room))

    def _was_answered_by(self, clip: Attachment, route: Route) -> bool:
        """A chat keeps a clip that its present model has taken before."""
        has_come = False
        for turn in self._conversation.branch(self._tip):
            parts = (part for file in turn.attachments for part in file.parts)
            has_come = has_come or any(part.sha256 == clip.sha256 for part in parts)
            is_by_model = turn.origin and turn.origin.model == route.origin.model
            if has_come and is_by_model and turn.status == "complete":
                return True
        return False

    async def shrink(self, request: Request) -> bool:
        """Bring the largest file down to where all would fit. False if none can give way."""
        from minichat.attach.reconvert import shrink

        inline = [each.sha256 for each in request.body.media]
        sizes = {
            key: sum(each.size for each in self._sent(part) if each.sha256 in inline)
            for key, part in self._parts.items()
            if key not in self._smallest and self._sent(part)[0].sha256
        }
        # A file that is attached twice is sent twice.
        copies = {key: inline.count(self._sent(self._parts[key])[0].sha256) for key in sizes}
        pliable = [size for key, size in sizes.items() for _ in range(copies[key])]
        room = (body.BODY_LIMIT - request.body.size + sum(map(body.base64_size, pliable))) * 3 // 4
        if not pliable or room <= 0:
            return False
        key = max(sizes, key=sizes.__getitem__)
        part, record = self._parts[key], self._record
        make = partial(shrink, self._stored(part), _level(pliable, int(room * _FILL)))
        try:
            smaller = await self._convert(make, request.route)
        except AttachmentError:
            smaller = None
        size = sum(each.size for each in smaller.parts) if smaller else 0
        if not smaller or size >= sizes[key]:
            self._smallest.add(key)
            return True
        self._use(part, smaller)
        message = phrase(
            "{name} now goes as {size}, not {before}, to keep the request under {limit}.",
            name=part.name,
            size=short_size(size),
            before=short_size(sizes[key]),
            limit=short_size(body.BODY_LIMIT),
        )
        record.emit(Notice(message))
        return True

    async def _convert(self, make: Maker, route: Route) -> Attachment:
        from minichat.chat.converting import convert_plainly

        vision = route.family.vision
        return await convert_plainly(self._record, make, vision, scales_images=route.scales_images)

    def _sent(self, part: Attachment) -> list[Attachment]:
        return part.as_sent(self._conversation.stand_ins)

    def _stored(self, part: Attachment) -> Attachment:
        """What to convert from: the turn's own file, or the copy of one that was a URL."""
        return part if part.sha256 else self._sent(part)[0]

    def _use_converted(self, part: Attachment, stand_in: Attachment) -> None:
        self._use(part, stand_in)
        if stand_in.sha256 != part.sha256:
            how = joined(", ", stand_in.worded_changes)
            message = phrase("{name} was converted for this model: {how}.", name=part.name, how=how)
            self._record.emit(Notice(message))

    def _use(self, part: Attachment, stand_in: Attachment) -> None:
        self._record.add_stand_ins({part.stand_in_key: replace(stand_in, original=None)})


def _level(sizes: Sequence[int], room: int) -> int:
    """The size to which the largest must come down for the sum to be `room`."""
    for n, size in enumerate(sorted(sizes)):
        share = room // (len(sizes) - n)
        if size > share:
            return share
        room -= size
    return max(sizes)
