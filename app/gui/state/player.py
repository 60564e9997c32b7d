"""Plays the file under review through the engine of a live run."""

import logging
from typing import TYPE_CHECKING

from ...errors import USER_ERRORS
from ...measurement.opening import Kind
from ...measurement.status import State
from .review import Review
from .tasks import Tasks

if TYPE_CHECKING:
    from ...measurement.replay import Replay


class Player:
    def __init__(self, review: Review, tasks: Tasks) -> None:
        self._review, self._tasks = review, tasks
        self.replay: Replay | None = None
        self.speed = 1.0
        self._opened: list[Replay] = []
        self._turn = 0
        self._is_fresh = False
        review.source_changed.connect(self._reopen)
        review.changed.connect(self._begin)

    @property
    def is_playing(self) -> bool:
        return self.replay is not None and self.replay.status.state is State.MEASURING

    def toggle(self) -> None:
        self._is_fresh = False
        if self.replay:
            self.replay.speed = self.speed
            (self.replay.pause if self.is_playing else self.replay.play)()

    def seek(self, index: int) -> None:
        if self.replay:
            self.replay.seek(index)

    def rewind(self) -> None:
        if self.replay:
            self.replay.pause()
            self.replay.seek(0)

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        if self.replay:
            self.replay.speed = speed

    def close(self) -> None:
        """After the tasks have ended."""
        for replay in self._opened:
            replay.close()

    def _reopen(self) -> None:
        review = self._review
        self._drop(self.replay)
        self.replay, self._turn = None, self._turn + 1
        file, given, turn = review.file, review.overrides, self._turn
        source = file and (review.dataset if file.kind is Kind.TABLE else file.path)
        if source is None:
            return

        def build(_task: object) -> "Replay":
            from ...measurement.replay import Replay

            self._opened.append(replay := Replay(source, given))
            return replay

        def adopt(replay: "Replay") -> None:
            if turn != self._turn:
                self._drop(replay)
                return
            self.replay, self._is_fresh = replay, True
            self._begin()

        self._tasks.run(build, adopt, otherwise=_leave_to_the_analysis)

    def _begin(self) -> None:
        """Images play as soon as their rate is known."""
        replay, review = self.replay, self._review
        if replay and review.dataset:
            replay.follow(review.dataset.recipe)
        if not (replay and self._is_fresh):
            return
        if replay.preview and replay.status.rate:
            self.toggle()

    def _drop(self, replay: "Replay | None") -> None:
        if replay:
            self._opened.remove(replay)
            self._tasks.run(lambda _: replay.close())


def _leave_to_the_analysis(error: Exception) -> None:
    """The analysis reads the same file, and says what is wrong with it."""
    if not isinstance(error, USER_ERRORS):
        logging.getLogger("rheotrap").error("The replay failed", exc_info=error)
