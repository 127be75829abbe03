#include "bench/suites.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "system/system_files.hpp"

namespace hostpace::bench {
namespace {

using Situations = std::vector<std::string>;

Situations with_each_step(const Situations& shapes) {
  Situations all;
  for (const std::string& shape : shapes) {
    for (const char* step : {"kernel=50us", "kernel=200us host-work=20us", "kernel=1ms host-work=100us"}) {
      all.push_back(fmt::format("{} {} jitter=0.1", shape, step));
    }
  }
  return all;
}

/// Each is "gpus/cores/load", then other axes.
const std::map<std::string, Situations> suites{
    {"loaded", with_each_step({"2/2/2", "4/4/4", "4/2/2", "4/4/8", "8/4/4"})},
    {"crowded", with_each_step({"4/2/0", "4/1/0", "8/2/0"})},
    {"idle", with_each_step({"4/4/0"})},
    {"wide",
     {"2/2/0 kernel=5us",
      "3/3/3 kernel=5us",
      "6/3/0 kernel=6us",
      "2/2/2 kernel=15us jitter=0.1",
      "3/2/2 kernel=25us host-work=2us jitter=0.1",
      "3/2/0 kernel=30us jitter=0.1",
      "2/2/0 kernel=8ms host-work=150us jitter=0.1",
      "3/3/3 kernel=15ms host-work=250us jitter=0.1",
      "2/2/0 kernel=350us host-work=25us jitter=0.5",
      "3/3/3 kernel=250us host-work=35us jitter=0.5",
      "5/2/0 kernel=2500us host-work=200us jitter=0.5",
      "2/2/0 kernel=40us other-kernel=1800us jitter=0.1",
      "2/2/2 kernel=25us other-kernel=2500us jitter=0.1",
      "2/2/0 kernel=80us other-kernel=1200us phase=60 jitter=0.1",
      "3/3/3 kernel=120us other-kernel=1700us phase=40 jitter=0.1",
      "2/2/0 kernel=45us depth=8 host-work=60us jitter=0.1",
      "3/2/2 kernel=35us depth=8 host-work=40us jitter=0.1",
      "1/1/0 kernel=140us host-work=15us jitter=0.2",
      "1/1/3 kernel=450us host-work=30us jitter=0.2",
      "3/3/3 kernel=350us host-work=30us jitter=0.1 pin=none",
      "5/2/0 kernel=450us host-work=50us jitter=0.1 pin=none",
      "3/3/0 kernel=250us host-work=25us jitter=0.1 quota=1",
      "3/3/3 kernel=130us host-work=10us jitter=0.1 load-kind=bursty",
      "4/2/2 kernel=700us host-work=50us jitter=0.1 load-kind=bursty"}},
    {"busy",
     {"2/1/0 kernel=900us host-work=800us jitter=0.1", "4/1/0 kernel=800us host-work=400us jitter=0.1",
      "6/2/0 kernel=250us host-work=130us jitter=0.1", "6/1/0 kernel=2ms host-work=700us jitter=0.1",
      "6/2/2 kernel=1200us host-work=450us jitter=0.1", "2/2/2 kernel=700us host-work=600us jitter=0.1",
      "3/3/6 kernel=400us host-work=180us jitter=0.1", "2/2/4 kernel=1500us host-work=500us jitter=0.1",
      "3/3/3 kernel=2500us host-work=1400us jitter=0.1", "8/1/0 kernel=200us host-work=45us jitter=0.1"}},
    {"long", {"2/2/2 kernel=80ms jitter=0.1", "1/1/1 kernel=1s"}},
    {"training",
     {"6/3/0 kernel=18ms host-work=9ms jitter=0.1", "9/3/0 kernel=25ms host-work=12ms jitter=0.1",
      "6/3/3 kernel=12ms host-work=7ms jitter=0.1", "4/4/8 kernel=5ms host-work=3500us jitter=0.1"}},
    {"axes",
     {"1/1/1 kernel=300us host-work=30us jitter=0.1 driver=processes",
      "4/2/0 kernel=300us host-work=30us jitter=0.1 driver=openmp",
      "4/1/0 kernel=300us host-work=30us jitter=0.1 driver=single",
      "4/1/1 kernel=300us host-work=30us jitter=0.1 driver=single",
      "2/2/2 kernel=300us host-work=30us jitter=0.1 load-kind=memory",
      "2/2/2 kernel=300us host-work=30us jitter=0.1 load-priority=nice",
      "4/2/2 kernel=300us host-work=30us jitter=0.1 load-priority=idle",
      "4/2/0 kernel=300us host-work=30us jitter=0.1 quota=0.5",
      "1/1/0 kernel=300us jitter=0.1 upload=4MiB download=1MiB",
      "1/1/1 kernel=300us jitter=0.1 upload=4MiB download=1MiB link=gen3x8",
      "1/1/0 kernel=300us jitter=0.1 upload=256KiB download=64KiB host-memory=pageable",
      "1/1/1 kernel=300us jitter=0.1 upload=256KiB download=64KiB host-memory=pageable",
      "4/4/0 kernel=300us host-work=30us jitter=0.1 lockstep=on",
      "4/2/0 kernel=300us host-work=30us jitter=0.1 lockstep=on",
      "4/4/4 kernel=300us host-work=30us jitter=0.1 lockstep=on", "2/2/0 kernel=20us depth=16 jitter=0.1 graphs=on"}},
};

Config situation_config(const std::string& situation, int cpus) {
  const auto words = words_of(situation);
  const auto shape = split(words.front(), '/');
  Config config{.gpus = std::stoi(shape[0]), .cores = std::stoi(shape[1]), .load = std::stoi(shape[2])};
  for (const std::string& word : std::span{words}.subspan(1)) {
    const auto pair = split(word, '=');
    axis_named(pair[0]).set(config, pair[1]);
  }
  while (config.cores > cpus) {
    for (int* count : {&config.gpus, &config.cores, &config.load}) *count = (*count + 1) / 2;
    config.quota /= 2;
  }
  return config;
}

}  // namespace

const std::vector<std::string>& suite_names() {
  static const std::vector<std::string> names{"loaded", "crowded", "idle", "wide", "busy", "training", "long", "axes"};
  return names;
}

std::vector<Cell> suite_cells(const std::string& suite, int cpus) {
  std::vector<Cell> cells;
  for (const std::string& situation : suites.at(suite)) {
    const Config config = situation_config(situation, cpus);
    if (std::ranges::count(cells, config, &Cell::config) == 0) cells.push_back({suite, config});
  }
  return cells;
}

}  // namespace hostpace::bench
