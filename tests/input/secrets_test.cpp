#include "input/secrets.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "tests/support/check.hpp"

namespace hostpace::test {
namespace {

TEST_CASE("a command loses its secrets, and nothing else") {
  const auto [form, secret] = GENERATE(table<std::string, std::string>({
      {"API_KEY=% python3 load.py", "abc123"},
      {"export PGPASSWORD=%; psql", "p@ss,w0rd"},
      {"env HF_TOKEN=% MYSQL_PWD=% x", "'two words'"},
      {"AWS_SECRET_ACCESS_KEY=% aws s3 cp a b", R"("a\"b c")"},
      {"DB_PASS=% x", R"('pa$$\')"},
      {"load --api-key % --max-tokens 5000", "abc123"},
      {"load --password=% && true", "123456"},
      {"curl -H 'Authorization: Bearer %' -H \"X-Api-Key: %\" host", "abc.def"},
      {R"(curl -d '{"password": %}' host)", R"("abc")"},
      {"curl -u me:% 'https://host/a?token=%&page=2'", "abc123"},
      {"git clone https://me:%@host/a@b", "p@ss"},
      {"login %", "hf_abcdefghijklmnopqrstuvwxyz"},
      {"login %", "sk-proj-ab_c-abcdefghijklmnopqrstuvwxyz"},
      {"curl -u 1234:% host", "abc123"},
      {"TOKEN=% x", "online7"},
      {"KEY=% x", std::string(200'000, 'a')},
  }));
  const std::string shown = boost::replace_all_copy(form, "%", secret_mark);
  CHECK(without_secrets(boost::replace_all_copy(form, "%", secret)) == shown);
  CHECK(without_secrets(shown) == shown);
}

TEST_CASE("a command without a secret stays whole, so that it can run again") {
  const std::string command =
      GENERATE(as<std::string>{}, "", "OMP_NUM_THREADS=4 python3 -u loader.py --tokenizer bert",
               R"(API_KEY=$API_KEY load --token "$TOKEN" --key $(cat key))", "sort --key 2 data",
               "load --no-auth --fast", "curl http://localhost:8080/a@b", "ffmpeg -i in.mp4 -pass 2 -f null -",
               "python3 hf_load.py", "KEY= x", "python3 hf_dataset_streaming_loader.py",
               "python3 sk-learn-benchmark-loader.py", "HF_HUB_ENABLE_HF_TRANSFER=1 BYPASS=true load",
               "load --use-auth-token -n 4", "docker run -u 1000:1000 image", "KEY=`cat key` load --ssh-key ~/.ssh/id");
  CHECK(without_secrets(command) == command);
}

}  // namespace
}  // namespace hostpace::test
