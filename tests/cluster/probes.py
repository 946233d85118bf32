"""Clients that try one thing at a steady pace, to see when it fails and when it works again."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from harness import Ride, wait_until

PACE_S = 0.1


class Attempt(NamedTuple):
    began_s: float
    ended_s: float
    worked: bool


def insist(call):
    """Repeats a call for as long as its outcome is unknown, and returns the reply."""
    return wait_until(lambda: (reply := call()).status != 503 and reply, "an answer", every_s=0.1)


def until_answered(call):
    """As insist(), for a call that must succeed: returns the body."""
    reply = insist(call)
    assert reply.status in (200, 202), reply
    return reply.json


class Probe:
    """Each attempt has a thread of its own, so one that hangs does not delay the next."""

    def __init__(self, drill):
        self._drill = drill
        self._attempts = []
        self._futures = []
        self._ending = threading.Event()
        self._pacer = threading.Thread(target=self._pace)
        self._pacer.start()

    def stop(self):
        """Waits for the attempts under way, and raises what any of them raised."""
        self._ending.set()
        self._pacer.join()
        futures, self._futures = self._futures, []
        for future in futures:
            future.result()

    def since(self, moment_s):
        return [attempt for attempt in list(self._attempts) if attempt.began_s >= moment_s]

    def failures(self, since_s=0):
        return [attempt for attempt in self.since(since_s) if not attempt.worked]

    def seconds_to_work(self, since_s):
        """Waits for an attempt that began after this moment to work; returns how long that took."""

        def successes():
            return [attempt.ended_s for attempt in self.since(since_s) if attempt.worked]

        return min(wait_until(successes, f"{type(self).__name__} to work")) - since_s

    def slowest_s(self, since_s=0):
        return max(attempt.ended_s - attempt.began_s for attempt in self.since(since_s))

    def _pace(self):
        with ThreadPoolExecutor(200) as threads:
            for number in itertools.count():
                self._futures.append(threads.submit(self._attempt, number))
                if self._ending.wait(PACE_S):
                    return

    def _timed(self, call):
        """Anything but success or 503 is a fault."""
        began_s = time.monotonic()
        reply = call()
        assert reply.status in (200, 202, 503), reply
        self._attempts.append(Attempt(began_s, time.monotonic(), reply.status != 503))
        return reply


class Bookings(Probe):
    """Books a product that has no cars, repeats that as a phone would, and cancels."""

    def __init__(self, drill, door):
        self._door = door
        super().__init__(drill)

    def _attempt(self, number):
        rider = self._door.admit(self._drill.rider(f"probe-rider-{number}"))

        def book():
            return rider.try_booking(*self._drill.JOURNEY, key="once", ride_type="carless")

        reply = self._timed(book)
        ride = Ride(rider, reply.json if reply.status == 202 else until_answered(book))
        self._drill.was_told(ride.booked)
        self._drill.was_told(until_answered(ride.cancel))


class Pings(Probe):
    """Pings for a few drivers in turn, of a product that nobody books."""

    def __init__(self, drill, door):
        cars = [drill.driver(f"probe-car-{n}", at=drill.SPOT, product="idle") for n in range(5)]
        self._cars = [door.admit(car) for car in cars]
        super().__init__(drill)

    def _attempt(self, number):
        car = self._cars[number % len(self._cars)]
        self._timed(lambda: car.ping(self._drill.SPOT))
