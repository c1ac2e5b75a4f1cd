// A thread pool that runs one parallel for loop at a time, with work stealing.
//
// Each thread owns a range of the loop, the same in every loop of that length, so it finds its data
// in its own cache. One that finishes steals from the end of another's range. The caller waits only
// for items that were begun, so a thread that is asleep, slow or lost in a fork holds nothing up.
#pragma once
#include "processor.h"

#if defined(__wasm__)
// The WebAssembly module imports nothing, so it has no threads and no clock.
namespace velora {

inline double clock_seconds() { return 0; }

struct ThreadPool {
    int size() const { return 1; }
    void resize(int) {}
    template <class... Arguments> void parallel_for(Arguments...) {}
};
#else
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <system_error>
#include <thread>
#if defined(_WIN32)
#include <process.h>
#else
#include <unistd.h>
#endif

namespace velora {

inline double clock_seconds() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class ThreadPool {
  public:
    ThreadPool() = default;
    ThreadPool(const ThreadPool&) = delete;
    ~ThreadPool() { join(); }

    // The number of threads, including the caller. The others start when there is first work for
    // them.
    int size() const { return count; }
    void resize(int wanted) {
        if (wanted == count && (!shared || shared->process == getpid())) return;
        join();
        count = wanted;
    }

    template <class Context>
    void parallel_for(void (*task)(Context*, int, int, int), Context* context, int first, int end,
                      int grain) {
        const auto call = [task, context](int from, int to, int worker) {
            task(context, from, to, worker);
        };
        const auto trampoline = [](const void* erased, int from, int to, int worker) {
            (*static_cast<decltype(&call)>(erased))(from, to, worker);
        };
        run({trampoline, &call, first, end, grain, std::min(count, (end - first + grain - 1) / grain),
             float_mode()});
    }

  private:
    struct Loop {
        void (*trampoline)(const void*, int, int, int);
        const void* call;
        int first, end, grain, workers;
        unsigned long long mode;  // the caller's floating-point mode, so that all round alike

        // The first block of a worker's range. A block is `grain` items.
        std::uint64_t start_of(int worker) const {
            return std::uint64_t((end - first + grain - 1) / grain) * worker / workers;
        }
    };

    struct alignas(128) Worker {
        std::atomic<std::uint64_t> blocks{0};  // the next in the low half, the end in the high half
        std::atomic<bool> asleep{false};
        std::mutex mutex;
        std::condition_variable condition;
        std::thread thread;

        bool has_work() const {
            const std::uint64_t both = blocks.load();
            return std::uint32_t(both) < both >> 32;
        }
        bool is_under_way(const Loop& loop, int index) const {
            return std::uint32_t(blocks.load(std::memory_order_relaxed)) > loop.start_of(index);
        }
        // Takes a quarter of what is left, and returns how many blocks that is.
        int take(bool from_end, int* first) {
            std::uint64_t both = blocks.load(std::memory_order_relaxed);
            while (std::uint32_t(both) < both >> 32) {
                const int next = int(std::uint32_t(both)), end = int(both >> 32);
                const int taken = (end - next + 3) / 4;
                const std::uint64_t rest = from_end ? both - (std::uint64_t(taken) << 32) : both + taken;
                if (blocks.compare_exchange_weak(both, rest, std::memory_order_acquire)) {
                    *first = from_end ? end - taken : next;
                    return taken;
                }
            }
            return 0;
        }
        void wake() {
            { std::lock_guard<std::mutex> hold(mutex); }
            condition.notify_one();
        }
    };

    struct Shared {
        std::unique_ptr<Worker[]> workers;
        decltype(getpid()) process = getpid();
        int started = 1;
        std::atomic<bool> stopping{false}, out_of_memory{false};
        alignas(128) Loop loop{};
        alignas(128) std::atomic<int> unfinished{0};

        // `loop` may be read only while a block is held, as that keeps the next loop from starting.
        void work(int worker) {
            int done = 0, first = 0, workers_in_loop = worker + 1;
            for (int turn = 0; turn < workers_in_loop; ++turn) {
                Worker& owner = workers[(worker + turn) % workers_in_loop];
                if (turn == 1 && done > 0 && owner.is_under_way(loop, (worker + 1) % workers_in_loop)) {
                    spin_until([&] { return !owner.has_work(); }, STEAL_DELAY_SECONDS);
                }
                while (const int taken = owner.take(turn > 0, &first)) {
                    workers_in_loop = loop.workers;
                    if (done == 0 && float_mode() != loop.mode) set_float_mode(loop.mode);
                    const int from = loop.first + first * loop.grain;
                    const int to = std::min(loop.end, from + taken * loop.grain);
                    try {
                        loop.trampoline(loop.call, from, to, worker);
                    } catch (...) {  // a module with its own C++ library has its own `bad_alloc`
                        out_of_memory = true;
                    }
                    done += taken;
                }
                if (done == 0 && worker > 0) return;
                workers_in_loop = loop.workers;
            }
            if (done > 0) unfinished.fetch_sub(done, std::memory_order_release);
        }

        void serve(int worker) {
            Worker& self = workers[worker];
            const auto is_needed = [&] { return self.has_work() || stopping.load(); };
            while (!stopping.load()) {
                if (!spin_until(is_needed, SPIN_SECONDS)) {
                    std::unique_lock<std::mutex> hold(self.mutex);
                    self.asleep = true;
                    self.condition.wait(hold, is_needed);
                    self.asleep = false;
                }
                work(worker);
            }
        }
    };

    // How long an idle worker spins before it sleeps: longer than the serial parts of a step.
    static constexpr double SPIN_SECONDS = 0.001;
    // How long to wait before stealing. A worker that is nearly done has the data in its cache.
    static constexpr double STEAL_DELAY_SECONDS = 10e-6;

    template <class Condition> static bool spin_until(Condition is_met, double seconds) {
        for (double deadline = 0;;) {
            for (int spin = 0; spin < 128; ++spin) {
                if (is_met()) return true;
#if defined(__x86_64__)
                __builtin_ia32_pause();
#elif defined(__aarch64__)
                __asm__ volatile("yield");
#endif
            }
            if (deadline == 0) deadline = clock_seconds() + seconds;
            if (clock_seconds() > deadline) return false;
            std::this_thread::yield();  // there may be fewer cores than threads
        }
    }

    __attribute__((noinline)) void run(Loop loop) {
        loop.workers = start(loop.workers);
        shared->loop = loop;
        shared->unfinished.store(int(loop.start_of(loop.workers)), std::memory_order_relaxed);
        for (int index = loop.workers - 1; index >= 0; --index) {
            Worker& worker = shared->workers[index];
            worker.blocks = loop.start_of(index + 1) << 32 | loop.start_of(index);
            if (worker.asleep) worker.wake();
        }
        shared->work(0);
        spin_until([this] { return shared->unfinished.load(std::memory_order_acquire) == 0; }, 1e30);
        if (shared->out_of_memory.load(std::memory_order_relaxed)) {
            shared->out_of_memory = false;
            throw std::bad_alloc();
        }
    }

    // Starts threads up to `wanted`. Returns how many run, which is fewer if the system refuses
    // more.
    int start(int wanted) {
        if (!shared) {
            std::unique_ptr<Worker[]> workers(new Worker[count]);
            shared = new Shared;
            shared->workers = std::move(workers);
        }
        try {
            for (; shared->started < wanted; ++shared->started) {
                const int index = shared->started;
                shared->workers[index].thread = std::thread(&Shared::serve, shared, index);
            }
        } catch (const std::system_error&) {
        }
        return std::min(wanted, shared->started);
    }

    void join() {
        // After a fork the threads are gone, and may have left their locks held.
        if (shared && shared->process == getpid()) {
            shared->stopping = true;
            for (int index = 1; index < shared->started; ++index) {
                shared->workers[index].wake();
                shared->workers[index].thread.join();
            }
            delete shared;
        }
        shared = nullptr;
    }

    Shared* shared = nullptr;
    int count = 1;
};

#endif

// Calls `task(context, from, to, worker)` on ranges that together cover `first` to `end` once. They
// start at multiples of `grain` from `first`. With no pool, there is one range.
template <class Context>
inline void parallel_for(ThreadPool* pool, void (*task)(Context*, int, int, int), Context* context,
                         int first, int end, int grain) {
    if (pool && pool->size() > 1 && end - first > grain) {
        pool->parallel_for(task, context, first, end, grain);
    } else if (end > first) {
        task(context, first, end, 0);
    }
}

}  // namespace velora
