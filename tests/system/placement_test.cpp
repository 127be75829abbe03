#include "system/placement.hpp"

#include <thread>

#include "input/error.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;

namespace {

// Two sockets of two cores. CPU n + 4 is the SMT sibling of CPU n.
const std::vector<Cpu> two_sockets{{0, 0}, {4, 0}, {1, 1}, {5, 1}, {2, 2}, {6, 2}, {3, 3}, {7, 3}};
const CpuSet first_socket{0, 1, 4, 5};
const CpuSet second_socket{2, 3, 6, 7};

}  // namespace

TEST_CASE("whole cores are taken before SMT siblings") {
  const std::vector<CpuSet> unknown(2);
  CHECK(place(two_sockets, unknown, 4, 0, Pin::core).cell == CpuSet{0, 1, 2, 3});
  CHECK(place(two_sockets, unknown, 5, 0, Pin::core).cell == CpuSet{0, 1, 2, 3, 4});
}

TEST_CASE("each worker is put by its own card, whatever the cards' order") {
  const std::vector near{second_socket, first_socket, first_socket, second_socket};
  CHECK(place(two_sockets, near, 4, 0, Pin::core).workers == std::vector<CpuSet>{{2}, {0}, {1}, {3}});
  CHECK(place(two_sockets, near, 4, 0, Pin::near).workers == std::vector<CpuSet>{{2, 3}, {0, 1}, {0, 1}, {2, 3}});
  CHECK(place(two_sockets, near, 4, 0, Pin::far).workers == std::vector<CpuSet>{{0, 1}, {2, 3}, {2, 3}, {0, 1}});
  CHECK(place(two_sockets, near, 2, 1, Pin::none).workers.front() == CpuSet{0, 2});
  CHECK(has_far_cpus(two_sockets, near));
  CHECK_FALSE(has_far_cpus(std::span{two_sockets}.first(4), std::vector{first_socket}));
}

TEST_CASE("pinned load takes the free cores first, unless it is stacked") {
  const std::vector<CpuSet> unknown(2);
  CHECK(place(two_sockets, unknown, 4, 3, Pin::core).load == std::vector<CpuSet>{{2}, {3}, {0}});
  CHECK(place(two_sockets, unknown, 4, 3, Pin::stacked).load == std::vector<CpuSet>{{0}, {1}, {2}});
}

TEST_CASE("load that can take every core is dealt even where workers roam, and they start beside the least") {
  const std::vector<CpuSet> unknown(1);
  const Placement full = place(two_sockets, unknown, 2, 3, Pin::none);
  CHECK(full.load == std::vector<CpuSet>{{1}, {0}, {1}});
  CHECK(full.homes.front() == CpuSet{0});
  CHECK(full.workers.front() == full.cell);
  CHECK(place(two_sockets, unknown, 2, 3, Pin::loose).load.front() == full.cell);
  CHECK(place(two_sockets, unknown, 2, 1, Pin::none).load.front() == full.cell);
}

TEST_CASE("beside load, loaders start on the CPUs with the fewest threads") {
  const std::vector<CpuSet> unknown(1);
  CHECK(loader_homes(place(two_sockets, unknown, 3, 4, Pin::core), 4) == std::vector{2, 0, 1, 2});
  CHECK(loader_homes(place(two_sockets, unknown, 3, 0, Pin::core), 4).empty());
}

TEST_CASE("workers and load are dealt evenly over allowed CPUs only") {
  CHECK(rc::check([] {
    const auto allowed = std::span{two_sockets}.subspan(*rc::gen::inRange(0, 8));
    const int cores = *rc::gen::inRange<int>(1, allowed.size() + 1);
    const auto near = *rc::gen::container<std::vector<CpuSet>>(*rc::gen::inRange(1, 20),
                                                               rc::gen::element(first_socket, second_socket, CpuSet{}));
    const Placement placement = place(allowed, near, cores, *rc::gen::inRange(0, 20), Pin::core);
    RC_ASSERT(std::ssize(placement.cell) == cores);
    for (const auto& threads : {placement.workers, placement.load}) {
      std::set<long> counts;
      for (const int cpu : placement.cell) {
        RC_ASSERT(std::ranges::count(allowed, cpu, &Cpu::number) == 1);
        counts.insert(std::ranges::count(threads, CpuSet{cpu}));
      }
      RC_ASSERT(*counts.rbegin() - *counts.begin() <= 1);
      for (const CpuSet& own : threads) RC_ASSERT(own.size() == 1U && placement.cell.contains(*own.begin()));
    }
  }));
}

TEST_CASE("CPU lists read and print as Linux writes them") {
  CHECK(parse_cpu_list("0-2, 8") == CpuSet{0, 1, 2, 8});
  CHECK(cpu_list({0, 1, 2, 8}) == "0-2,8");
  for (const char* bad : {"", "3-1", "1-", "1-2-3", "99999999"}) CHECK_THROWS_AS(parse_cpu_list(bad), InputError);
}

TEST_CASE("pinning is real, and is undone") {
  const Host host;
  const CpuSet last{*host.allowed().rbegin()};
  {
    const ProcessPin pin{host, last};
    int ran_on = -1;
    std::thread{[&] { ran_on = sched_getcpu(); }}.join();
    CHECK(CpuSet{ran_on} == last);
    CHECK(Host{}.allowed() == last);
  }
  CHECK(affinity_of(0) == host.allowed());
}
