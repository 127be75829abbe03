// The HTML, as headless Chromium shows it. One browser opens every page, as starting it takes most of the time.
#include "output/page/page.hpp"

#include "tests/report/browser.hpp"
#include "tests/report/samples.hpp"
#include "tests/support/check.hpp"
#include "tests/support/program.hpp"

using namespace hostpace;
using test::Browser;

namespace {

const std::string markup = "</script><!--<script><img src=x onerror='injected=1'><b id=injected>\"&amp;";

Json chart_titled(const Json& charts, const std::string& part) {
  INFO(part);
  const auto found = std::ranges::find_if(
      charts, [&](const Json& chart) { return chart["title"].get<std::string>().ends_with(part); });
  REQUIRE(found != charts.end());
  return *found;
}

/// Speed is 1000 for each core when spinning, and half that when blocking.
Result marked_up_result() {
  Result result{.about = markup,
                .machine = {.cpu = markup, .topologies = {{markup, markup, {{0, markup, markup, markup}}}}},
                .findings = {{"k", markup, markup}}};
  for (const std::string& command : {markup, std::string{"other"}}) {
    for (const int cores : {1, 2}) {
      for (const auto& [wait, speed] : {std::pair{WaitMode::spin, 1000}, {WaitMode::blocking, 500}}) {
        result.cells.push_back(test::cell_at(
            {.cores = cores, .wait = wait, .kernel = 1ms, .load_command = command, .upload = {1}, .link = Link{}},
            speed * cores, 0.01));
        result.cells.back().sweep = markup;
      }
    }
  }
  return result;
}

/// Writes a page, opens it at a phone's width, and checks what holds for every page.
void visit(Browser& browser, const std::string& page, const std::string& line, std::vector<std::string> more = {}) {
  INFO(line);
  more.insert(more.end(), {"--html", page});
  REQUIRE(test::run_hostpace(line, more).status < 2);
  browser.resize(390, 844);
  browser.open(page);
  CHECK(browser("reader.onFirstScreen('.answer') && reader.onFirstScreen('#verdict figure')") == true);
  CHECK(browser("document.documentElement.scrollWidth <= innerWidth") == true);
  CHECK(browser("reader.cutOff()") == 0);
  CHECK(browser("reader.all('nav a').every((link) => document.querySelector(link.hash))") == true);
  CHECK(browser("performance.getEntriesByType('resource').length") == 0);
  CHECK(browser("reader.all('img, #injected').length + (window.injected ?? 0)") == 0);
  CHECK(browser("reader.charts('main').every((chart) => chart.inked)") == true);
}

void check_measured(Browser& browser, const test::Scratch& scratch) {
  const std::string file = scratch.write("measured.json", result_text(marked_up_result()));
  visit(browser, scratch / "nodes.html", "report", {file, file, scratch.write("<img>", scratch.read("measured.json"))});
  visit(browser, scratch / "measured.html", "report", {file});
  CHECK_THAT(browser("document.body.innerText"), test::has("[" + markup + "]") && test::has("Topology: " + markup));
  const Json chart = chart_titled(browser("reader.charts()"), "Throughput against cores");
  CHECK(chart["source"] == "measured, imitated link; bars: 95% intervals");
  const Json& blocking = chart["series"].at(1);
  CHECK(blocking["name"] == "blocking");
  CHECK(blocking["dashed"] == false);
  CHECK(blocking["hollow"] == false);
  const std::vector<double> point = blocking["points"].at(1);
  CHECK(point[0] == 2);
  CHECK(point[1] == 1000);
  CHECK(point[2] == Approx(1000 - 4.303 * 10 / std::sqrt(3)).epsilon(1e-4));

  browser(
      "navigator.clipboard.writeText = async (text) => (window.copied = text); reader.all('#verdict "
      "button')[0].click()");
  CHECK(browser("copied") == markup);
}

void check_predicted(Browser& browser) {
  const Json charts = browser("reader.charts()");
  for (const char* title : {"against kernel length", "against cores", "against load threads", "against PCIe lanes",
                            "Speed against CPU cost"}) {
    const Json chart = chart_titled(charts, title);
    CHECK_THAT(chart["source"], test::has("PREDICTED") && !test::has("95%"));
    std::set<std::string> shapes;
    for (const Json& series : chart["series"]) {
      CHECK((series["dashed"] == true && series["hollow"] == true));
      shapes.insert(series["shape"].get<std::string>());
    }
    CHECK(shapes.size() == 5);
  }
  CHECK(chart_titled(charts, "lanes")["ticks"] == Json{"gen3x1", "gen3x16"});
  CHECK(browser("reader.all('[data-kind=switch] [data-kind=gpu]').length") == 8);
}

void check_menus_and_filter(Browser& browser) {
  browser("reader.choose('cores', '2'); reader.choose('kernel', '200us')");
  CHECK_THAT(chart_titled(browser("reader.charts()"), "load threads")["note"], test::has("cores 2, kernel 200us"));
  CHECK(browser("[reader.column('cores'), reader.column('kernel')].join()") == "2,200us");
  CHECK(browser("reader.column('wait').length") == 5);
  for (const auto& [query, rows] : {std::pair{"200 us", 60},
                                    {"200 µs", 60},
                                    {"load=2", 90},
                                    {"spin, adaptive", 72},
                                    {"cores 1,2 blocking kernel=1ms", 8},
                                    {"nothing", 0}}) {
    INFO(query);
    CHECK_THAT(browser(fmt::format("reader.find('{}')", query)), test::has(fmt::format(" of {} rows", rows)));
  }
}

void check_back(Browser& browser, const std::string& elsewhere) {
  const std::string view =
      "[reader.all('select, input').map((each) => each.value), reader.charts(), reader.texts('tbody')]";
  browser("reader.choose('show', 'CPU cost'); reader.choose('cores', '4'); reader.find('yield')");
  const Json before = browser(view);
  browser.open(elsewhere);
  browser.back();
  browser("reader.settled()");
  CHECK(browser(view) == before);
}

void check_themes_and_print(Browser& browser) {
  const auto readable = [&] {
    return browser(
        "reader.settled().then(() => reader.charts('main').every((chart) => chart.opaque && chart.textContrast > 7 && "
        "chart.lineContrast > 2))");
  };
  const std::string scheme = "getComputedStyle(document.body).colorScheme";
  CHECK(browser(scheme) == "light");
  CHECK(readable() == true);
  const Json dark = Json::array({{{"name", "prefers-color-scheme"}, {"value", "dark"}}});
  browser.call("Emulation.setEmulatedMedia", {{"features", dark}});
  CHECK(readable() == true);
  CHECK(browser(scheme) == "dark");

  browser.call("Emulation.setEmulatedMedia", {{"media", "print"}, {"features", dark}});
  browser.resize(700, 1000);
  CHECK(readable() == true);
  CHECK(browser("reader.cutOff()") == 0);
  CHECK(browser(scheme) == "light");
}

void check_nine_waits(Browser& browser, const test::Scratch& scratch) {
  Result result = test::result_at({});
  for (const int cores : {1, 2}) {
    for (int wait = 0; wait < 9; ++wait) {
      const Config config{.gpus = cores, .cores = cores, .wait = static_cast<WaitMode>(wait), .kernel = 1ms};
      result.cells.push_back(
          test::cell_at(config, wait < 2 ? 1000 : 1000 - 15 * wait, 0.002, wait < 3 ? 1 : 0.04 * wait));
    }
  }
  visit(browser, scratch / "waits.html", "report", {scratch.write("waits.json", result_text(result))});
  CHECK(browser("new Set(reader.names().names).size") == 9);
  CHECK(browser("reader.names().onMarkers") == 0);
  const Json series = chart_titled(browser("reader.charts()"), "CPU cost")["series"];
  CHECK(series[1]["radius"].get<double>() > series[0]["radius"].get<double>() + 2);
  browser("reader.choose('gpus', '2')");
  CHECK(browser("reader.texts('.moved')[0]") == "No cell has gpus 2 with cores 1, so this shows cores 2.");
}

void check_comparison(Browser& browser, const test::Scratch& scratch) {
  const std::string before = scratch.write("before.json", result_text(test::result_at({100, 100, 100})));
  std::set<Json> colours_of_worse;
  for (const double other : {100, 150}) {
    const std::string after = scratch.write("after.json", result_text(test::result_at({100, other, 50})));
    visit(browser, scratch / "changes.html", "report", {before, after});
    colours_of_worse.insert(browser("reader.charts()[0].series.find((each) => each.name === 'worse').colour"));
  }
  CHECK(colours_of_worse == std::set<Json>{"#c64a00"});
  CHECK_THAT(browser("reader.texts('.answer')[0]"), test::has("kernel 3ms"));
  CHECK(browser("reader.texts('.bar span:first-child')") == Json{"worse: kernel 3ms", "better: kernel 2ms"});
  CHECK(browser("reader.column('where')") == Json{"kernel 3ms", "kernel 2ms"});
}

void check_boxes(Browser& browser, const test::Scratch& scratch) {
  visit(browser, scratch / "boxes.html",
        "plan --machine cloud-vm,riser-rig,two-switches,server-8gpu --kernel 1ms --upload 8MiB");
  CHECK(browser("reader.texts('#verdict .bar small').filter(Boolean).length") == 4);
  CHECK(browser("reader.all('#verdict .winner').length") == 1);
}

void check_probe(Browser& browser, const test::Scratch& scratch) {
  visit(browser, scratch / "probe.html", "report",
        {scratch.write("probe.json", json_text(probe_json(test::probe_at(800))))});
  const Json charts = browser("reader.charts()");
  const Json series = chart_titled(charts, "Roofline")["series"];
  // Half of 800 GB/s at a quarter of an operation a byte, and a quarter of the int32 roof.
  CHECK(series.at(0)["points"][0][1] == 100);
  CHECK(series.at(1)["points"][0][1] == 4000);
  CHECK(series.at(2)["name"] == "fp64");
  CHECK(chart_titled(charts, "against blocks")["series"][0]["points"].size() == 3);
}

}  // namespace

TEST_CASE("in a browser, pages open with the answer, fit a phone, follow the reader, and keep text as text") {
  REQUIRE_PACKAGE(!Browser::program().empty(), "chromium (not the snap)");
  REQUIRE_PACKAGE(pages_have_charts(), "libjs-chart.js (before the build is configured)");
  const test::Scratch scratch;
  Browser browser;
  check_measured(browser, scratch);
  check_nine_waits(browser, scratch);
  check_comparison(browser, scratch);
  check_boxes(browser, scratch);
  check_probe(browser, scratch);

  visit(browser, scratch / "plan.html",
        "plan --machine server-8gpu --gpus 4 --cores 1,2,4 --load 0,2 --upload 1MiB --kernel 20us,200us,1ms "
        "--link gen3x16,gen3x1 --wait spin,yield,blocking,blocking-event,adaptive");
  check_predicted(browser);
  check_menus_and_filter(browser);
  check_back(browser, scratch / "probe.html");
  check_themes_and_print(browser);
  CAPTURE(browser.errors);
  CHECK(browser.errors.empty());
}

TEST_CASE("in a browser, a job's page opens with where its GPU time goes") {
  REQUIRE_PACKAGE(!Browser::program().empty(), "chromium (not the snap)");
  REQUIRE_PACKAGE(pages_have_charts(), "libjs-chart.js (before the build is configured)");
  const test::Scratch scratch;
  Browser browser;
  visit(browser, scratch / "job.html", "report", {HOSTPACE_SOURCE_DIR "/tests/report/job.json"});
  CHECK(browser("reader.texts('#verdict figcaption b')") == Json{"Where GPU time goes"});
  CHECK(browser("reader.all('#verdict .track').length") == 1);
  CHECK_THAT(browser("reader.texts('#verdict .key')[0]"), test::has("kernels"));
  CHECK(
      browser("reader.all('#verdict .track').every((track) => Math.abs([...track.children].reduce((sum, part) => sum + "
              "part.offsetWidth, 0) - track.offsetWidth) < 8)") == true);
  chart_titled(browser("reader.charts('main')"), "Speed against cores");
  CHECK(browser("reader.all('summary').filter((heading) => heading.textContent.includes('What it needs'))"
                ".map((heading) => heading.textContent)") == Json{"What it needs (predicted)"});
  CAPTURE(browser.errors);
  CHECK(browser.errors.empty());
}

TEST_CASE("a page holds Chart.js with its licence, and its findings and tables need no script") {
  REQUIRE_PACKAGE(pages_have_charts(), "libjs-chart.js (before the build is configured)");
  const std::string page =
      test::run_hostpace("report " HOSTPACE_SOURCE_DIR "/tests/results/format-1.json --html -").out;
  for (const char* part : {"Chart.js Contributors", "Permission is hereby granted", "<p class=\"answer\">", "<td>spin",
                           "<b class=\"source emulated\">"}) {
    INFO(part);
    CHECK((page.find(part) != std::string::npos));
  }
}
