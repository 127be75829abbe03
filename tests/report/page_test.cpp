// The HTML, as headless Chromium shows it. One browser opens every page, as starting it takes most of the time.
#include "tests/report/samples.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;

namespace {

const std::string markup = "</script><!--<script><img src=x onerror='injected=1'><b id=injected>\"&amp;";

/// A snap has a /tmp of its own, and so cannot see the pages.
std::string chromium() {
  const std::string path = test::program_on_path("chromium");
  return path.starts_with("/snap/") ? "" : path;
}

Json view_pages(const test::Scratch& scratch, const std::vector<std::string>& pages) {
  std::filesystem::copy(HOSTPACE_SOURCE_DIR "/tests/report/viewer.html", scratch.path());
  std::string url = "file://" + (scratch / "viewer.html?");
  for (const std::string& page : pages) url += "page=" + page + "&";
  std::vector<std::string> line{chromium(),
                                "--headless",
                                "--disable-gpu",
                                "--disable-quic",
                                "--no-first-run",
                                "--disable-background-networking",
                                "--disable-component-update",
                                "--disable-sync",
                                "--host-resolver-rules=MAP * ~NOTFOUND",
                                "--allow-file-access-from-files",
                                "--enable-logging=stderr",
                                "--user-data-dir=" + (scratch / "profile"),
                                "--dump-dom",
                                url};
  if (geteuid() == 0) line.emplace_back("--no-sandbox");
  const auto outcome = test::Running{line}.finish();
  INFO(outcome.err);
  CHECK_THAT(outcome.err, !test::has("Uncaught") && !test::has("Content Security Policy"));
  const std::size_t start = outcome.out.find(">{\"");
  REQUIRE(start != std::string::npos);
  return Json::parse(outcome.out.substr(start + 1, outcome.out.find("</pre>") - start - 1));
}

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

void check_measured(const Json& page) {
  CHECK_THAT(page["text"], test::has("[" + markup + "]") && test::has("Topology: " + markup));
  const Json chart = chart_titled(page["charts"], "Throughput against cores");
  CHECK(chart["source"] == "measured, imitated link; bars: 95% intervals");
  const Json& blocking = chart["series"].at(1);
  CHECK(blocking["name"] == "blocking");
  CHECK(blocking["dashed"] == false);
  CHECK(blocking["hollow"] == false);
  const std::vector<double> point = blocking["points"].at(1);
  CHECK(point[0] == 2);
  CHECK(point[1] == 1000);
  CHECK(point[2] == Approx(1000 - 4.303 * 10 / std::sqrt(3)).epsilon(1e-4));
}

void check_predicted(const Json& page) {
  for (const char* title : {"against kernel length", "against cores", "against load threads", "against PCIe lanes",
                            "Speed against CPU cost"}) {
    const Json chart = chart_titled(page["charts"], title);
    CHECK_THAT(chart["source"], test::has("PREDICTED") && !test::has("95%"));
    std::set<std::string> shapes;
    for (const Json& series : chart["series"]) {
      CHECK((series["dashed"] == true && series["hollow"] == true));
      shapes.insert(series["shape"].get<std::string>());
    }
    CHECK(shapes.size() == 5);
  }
  CHECK(chart_titled(page["charts"], "lanes")["ticks"] == Json{"gen3x1", "gen3x4", "gen3x8", "gen3x16"});
  CHECK_THAT(chart_titled(page["withOneCore"], "kernel length")["note"], test::has("cores 1"));
  CHECK(page["gpusInSwitches"] == 8);
  // Of 10,000 rows, few are laid out, and the filter reaches them all.
  CHECK(page["rows"] == 60);
  CHECK_THAT(page["text"], test::has("60 of 10000 rows"));
  CHECK(page["filteredRows"] == 40);
}

void check_probe(const Json& page) {
  const Json series = chart_titled(page["charts"], "Roofline")["series"];
  // Half of 800 GB/s at a quarter of an operation a byte, and a quarter of the int32 roof.
  CHECK(series.at(0)["points"][0][1] == 100);
  CHECK(series.at(1)["points"][0][1] == 4000);
  CHECK(series.at(2)["name"] == "fp64");
  CHECK(chart_titled(page["charts"], "against blocks")["series"][0]["points"].size() == 3);
}

}  // namespace

TEST_CASE("in a browser, pages draw their charts offline, fit a phone, and keep text as text") {
  SKIP_UNLESS(!chromium().empty(), "Chromium is not installed, or is a snap");
  const test::Scratch scratch;
  const std::string measured = scratch.write("measured.json", result_text(marked_up_result()));
  test::run_hostpace("report", {measured, "--html", scratch / "measured.html"});
  test::run_hostpace("report",
                     {scratch.write("probe.json", probe_text(test::probe_at(800))), "--html", scratch / "probe.html"});
  test::run_hostpace("report", {measured, measured, scratch.write("<img>", scratch.read("measured.json")), "--html",
                                scratch / "nodes.html"});
  test::run_hostpace(
      "plan --machine server-8gpu --gpus 4 --cores 1,2,3,4,8 --load 0,1,2,3,4,5,6,7,8,9 --upload 1MiB "
      "--kernel 10us,20us,50us,100us,200us,500us,1ms,2ms,5ms,10ms --link gen3x16,gen3x1,gen3x4,gen3x8 "
      "--wait spin,yield,blocking,blocking-event,adaptive --html",
      {scratch / "predicted.html"});

  const Json seen = view_pages(scratch, {"measured.html", "predicted.html", "probe.html", "nodes.html"});
  INFO(seen.value("error", ""));
  REQUIRE((seen.size() == 4 && !seen.contains("error")));
  for (const auto& [name, page] : seen.items()) {
    INFO(name);
    CHECK(page["first"] == "findings");
    CHECK(page["tooWide"] == false);
    CHECK(page["requests"] == 0);
    CHECK(page["injected"] == false);
    CHECK_FALSE(page["charts"].empty());
    for (const Json& chart : page["charts"]) CHECK(chart["inked"] == true);
  }
  check_measured(seen["measured.html"]);
  check_predicted(seen["predicted.html"]);
  check_probe(seen["probe.html"]);
}

TEST_CASE("a page holds Chart.js with its licence, and its findings and tables need no script") {
  const std::string page =
      test::run_hostpace("report " HOSTPACE_SOURCE_DIR "/tests/results/format-1.json --html -").out;
  for (const char* part : {"Chart.js Contributors", "Permission is hereby granted", "<h2>Findings</h2>", "<td>spin",
                           "<b class=\"source emulated\">"}) {
    INFO(part);
    CHECK((page.find(part) != std::string::npos));
  }
}
