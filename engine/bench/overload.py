"""The overload lesson's model in SimPy, with times in nanoseconds. Prints the attempts and the elapsed seconds."""
import sys
import time

import simpy

rate, worker_count, work, timeout, retries, stall_start, stall_end, duration = map(int, sys.argv[1:])
env = simpy.Environment()
queue = simpy.Store(env)
attempt_count = 0


def run_worker():
    while True:
        response = yield queue.get()
        if stall_start <= env.now < stall_end:
            yield env.timeout(stall_end - env.now)
        yield env.timeout(work)
        response.succeed()


def send_request():
    global attempt_count
    for _ in range(1 + retries):
        attempt_count += 1
        response = env.event()
        queue.put(response)
        yield response | env.timeout(timeout)
        if response.triggered:
            return


def generate_requests():
    for index in range(duration * rate // 10**9):
        yield env.timeout(index * 10**9 // rate - env.now)
        env.process(send_request())


for _ in range(worker_count):
    env.process(run_worker())
env.process(generate_requests())
start_time = time.perf_counter()
env.run(until=duration)
print(attempt_count, time.perf_counter() - start_time)
