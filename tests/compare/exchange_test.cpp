#include "bench/cards/exchanges.hpp"
#include "parts/catalogue.hpp"
#include "parts/fitting.hpp"
#include "parts/names.hpp"
#include "tests/compare/shipped.hpp"
#include "tests/support/check.hpp"
#include "topology/load.hpp"

using namespace hostpace;
using namespace hostpace::cards;

namespace {

Ring ring_in(const Topology& machine, int gpus) { return ring_of(machine, routes_of(machine), gpus); }

Ring ring_in(const Topology& machine, const std::string& card, int gpus) {
  return ring_in(with_card(machine, card_named(card)), gpus);
}

}  // namespace

TEST_CASE("each shipped platform has its CPU's cores, and room for four cards") {
  const Topology machine =
      load_topology(GENERATE("am5-x670e", "intel-z790", "trx50", "wrx90", "epyc-sp3", "epyc-sp5", "xeon-w790"));
  CHECK(machine.cores == find_cpu(shipped().cpus, machine.cpu).cores);
  CHECK(machine.gpus.size() >= 4);
}

TEST_CASE("another CPU brings its cores, to every socket") {
  const Topology hybrid = with_cpu(load_topology("am5-x670e"), find_cpu(shipped().cpus, "13900k"));
  CHECK(hybrid.cores == 24);
  CHECK(hybrid.cpus.size() == 32);
  CHECK(hybrid.gpus[3].cpus.size() == 32);
  const Topology server = with_cpu(load_topology("server-8gpu"), find_cpu(shipped().cpus, "epyc 7302"));
  CHECK(server.pus == 64);
  CHECK(server.gpus[0].cpus.size() == 32);
  CHECK(server.gpus[0].cpus.contains(32));
  CHECK(server.gpus[7].cpus.contains(16));
}

TEST_CASE("a ring is as fast as its slowest slot or card") {
  CHECK(ring_in(load_topology("server-8gpu"), "a6000", 8).crosses_sockets);
  CHECK(ring_in(load_topology("wrx90"), "rtx pro 6000", 4).gbps == Approx(copy_gbps({5, 16})));
  CHECK(ring_in(load_topology("wrx90"), "a6000", 4).gbps == Approx(copy_gbps({4, 16})));
  CHECK(ring_in(load_topology("trx50"), "4060", 2).gbps == Approx(copy_gbps({4, 8})));
  CHECK(ring_in(load_topology("am5-x670e"), "3090", 2).gbps == Approx(copy_gbps({4, 8})));
  CHECK(ring_in(load_topology("am5-x670e"), "3090", 4).gbps == Approx(copy_gbps({4, 4})));
}

TEST_CASE("the card and the machine decide between NVLink, peers and the host") {
  using enum Ring::Path;
  const auto path = [](const std::string& keys, const std::string& card, int gpus) {
    return ring_in(bench::machine_of({.gpus = 4, .keys = keys}), card, gpus).path;
  };
  CHECK(path("", "3090", 2) == host);
  CHECK(path("p2p = true", "4090", 4) == peer);
  CHECK(path("", "a6000", 4) == peer);
  CHECK(path("p2p = false", "a6000", 4) == host);
  CHECK(path("nvlink = \"pairs\"", "3090", 2) == nvlink);
  CHECK(path("nvlink = \"pairs\"", "3090", 4) == host);
  CHECK(path("nvlink = \"pairs\"", "a6000", 4) == peer);
  CHECK(path("nvlink = \"pairs\"", "4090", 2) == host);
  CHECK(path("", "h200", 4) == nvlink);
  CHECK(ring_in(bench::machine_of({.gpus = 4}), 4).path == host);
}

TEST_CASE("a paste's NVLinks add up between cards, but not through a switch") {
  const auto rate = [](const std::string& label) {
    Topology machine = bench::machine_of({.gpus = 4});
    for (std::size_t a = 0; a < 4; ++a) {
      for (std::size_t b = 0; b < 4; ++b) machine.links[a][b] = a == b ? "X" : label;
    }
    return ring_in(machine, 4).gbps;
  };
  CHECK(rate("NV4") == 300);
  CHECK(rate("NV12") == 300);
}

TEST_CASE("a shared uplink or root complex slows a ring through the host, and not one between peers") {
  const auto rate = [](bool one_root, const std::string& keys) {
    return ring_in(bench::machine_of(
                       {.gpus = 8, .switches = 2, .link = "gen5x16", .one_root_complex = one_root, .keys = keys}),
                   8)
        .gbps;
  };
  CHECK(rate(false, "p2p = true") == Approx(copy_gbps({5, 16})));
  CHECK(rate(true, "p2p = true") == Approx(copy_gbps({5, 16})));
  CHECK(rate(false, "") == Approx(copy_gbps({5, 16}) / 4));
  CHECK(rate(true, "") == Approx(73.0 / 8));
}

TEST_CASE("an all-reduce lies in its interval, never beats the wire, and grows with size and GPUs") {
  CHECK(all_reduce_time(ring_of(1, {}, true), {1 << 30}) == Estimate{0, 0, 0});
  CHECK(rc::check([] {
    const Ring ring{*rc::gen::inRange(2, 64), *rc::gen::inRange(1, 900) * 1.0,
                    static_cast<Ring::Path>(*rc::gen::inRange(0, 3))};
    const Bytes message{*rc::gen::inRange<std::uint64_t>(0, 1ULL << 34)};
    const Estimate time = all_reduce_time(ring, message);
    RC_ASSERT(wire_time(ring, message).count() < time.low && time.low < time.value && time.value < time.high);
    RC_ASSERT(all_reduce_time(ring, {message.count + 1000}).value > time.value);
    RC_ASSERT(all_reduce_time({ring.gpus + 1, ring.gbps, ring.path}, message).value >= time.value);
  }));
}

TEST_CASE("the shipped all-reduce is the fitted one, and predicts hosts that were left out") {
  const auto found = bench::measure_exchanges();
  for (std::size_t path = 0; path < fitted_rings.paths.size(); ++path) {
    for (const auto figure : {&PathFit::share, &PathFit::latency_us}) {
      for (const auto end : {&Estimate::value, &Estimate::low, &Estimate::high})
        CHECK(found.fit.paths.at(path).*figure.*end == Approx(fitted_rings.paths.at(path).*figure.*end).epsilon(0.01));
    }
  }
  CHECK(found.fit.across_sockets == Approx(fitted_rings.across_sockets).epsilon(0.01));
  CHECK(found.groups.at(0).median_error <= 0.12);
  CHECK(found.groups.at(2).coverage >= 0.8);
}
