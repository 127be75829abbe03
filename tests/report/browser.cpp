#include "tests/report/browser.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "input/files.hpp"
#include "tests/report/samples.hpp"

namespace hostpace::test {

std::string Browser::program() {
  const std::string path = program_on_path("chromium");
  return path.empty() || path.starts_with("/snap/") ? program_on_path("google-chrome") : path;
}

Browser::Browser() {
  const Descriptor nowhere{::open("/dev/null", O_WRONLY | O_CLOEXEC)};
  Launch launch{{program(), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 "--disable-back-forward-cache", "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
                 "--user-data-dir=" + profile_.path().string()},
                {{STDERR_FILENO, nowhere.number()}, {3, requests_.reader.number()}, {4, replies_.writer.number()}}};
  if (geteuid() == 0) launch.arguments.emplace_back("--no-sandbox");
  child_.emplace(launch);
  replies_.writer = Descriptor{};

  const Json target = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  session_ = call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}}).at("sessionId");
  for (const char* method : {"Page.enable", "Runtime.enable", "Log.enable"}) call(method);
  call("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
  call("Page.addScriptToEvaluateOnNewDocument",
       {{"source", read_input(HOSTPACE_SOURCE_DIR "/tests/report/reader.js", {1 << 20})}});
}

Json Browser::next_message() {
  while (unread_.find('\0') == std::string::npos) {
    std::array<char, 1 << 16> block{};
    const ssize_t count = read(replies_.reader.number(), block.data(), block.size());
    if (count <= 0) throw std::runtime_error("Chromium has ended");
    unread_.append(block.data(), count);
  }
  const std::size_t end = unread_.find('\0');
  Json message = Json::parse(unread_.substr(0, end));
  unread_.erase(0, end + 1);
  const std::string event = message.value("method", "");
  loaded_ |= event == "Page.loadEventFired";
  if (event == "Runtime.exceptionThrown" ||
      (event == "Log.entryAdded" && message["params"]["entry"]["level"] == "error"))
    errors.push_back(message.dump());
  return message;
}

Json Browser::call(const std::string& method, Json parameters) {
  Json request{{"id", ++last_id_}, {"method", method}, {"params", std::move(parameters)}};
  if (!session_.empty()) request["sessionId"] = session_;
  const std::string text = request.dump() + '\0';
  checked(write(requests_.writer.number(), text.data(), text.size()), "write to Chromium");
  Json reply = next_message();
  while (reply.value("id", 0) != last_id_) reply = next_message();
  if (reply.contains("error")) throw std::runtime_error(method + ": " + reply.dump());
  return reply.at("result");
}

void Browser::await_load() {
  while (!loaded_) next_message();
}

void Browser::open(const std::string& path) {
  (*this)("0");
  loaded_ = false;
  call("Page.navigate", {{"url", "file://" + path}});
  await_load();
}

void Browser::back() {
  const Json history = call("Page.getNavigationHistory");
  loaded_ = false;
  call("Page.navigateToHistoryEntry", {{"entryId", history["entries"][history["currentIndex"].get<int>() - 1]["id"]}});
  await_load();
}

void Browser::resize(int width, int height) {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}});
}

Json Browser::operator()(const std::string& expression) {
  const Json reply =
      call("Runtime.evaluate",
           {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}, {"userGesture", true}});
  if (reply.contains("exceptionDetails")) throw std::runtime_error(expression + ": " + reply.dump());
  return reply["result"].value("value", Json{});
}

}  // namespace hostpace::test
