#include "parts/names.hpp"

#include "input/error.hpp"
#include "parts/catalogue.hpp"
#include "tests/compare/shipped.hpp"
#include "tests/support/check.hpp"

using namespace hostpace;
using namespace hostpace::cards;

TEST_CASE("names match as people and drivers write them") {
  const auto [typed, name] =
      GENERATE(table<std::string, std::string>({{"2080ti", "RTX 2080 Ti"},
                                                {"NVIDIA GeForce RTX 2080 Ti", "RTX 2080 Ti"},
                                                {"rtx2080TI", "RTX 2080 Ti"},
                                                {" GeForce® RTX™ 2080\u00a0Ti ", "RTX 2080 Ti"},
                                                {"2080", "RTX 2080"},
                                                {"rtx_2080_super", "RTX 2080 SUPER"},
                                                {"4070tisuper", "RTX 4070 Ti SUPER"},
                                                {"GeForce RTX 2070 with Max-Q Design", "RTX 2070 Max-Q"},
                                                {"RTX 3090 24GB", "RTX 3090"},
                                                {"NVIDIA A100 80GB PCIe", "A100 PCIe 80GB"},
                                                {"NVIDIA A100-SXM4-40GB", "A100 SXM4 40GB"},
                                                {"Tesla V100-SXM2-16GB", "V100 SXM2 16GB"},
                                                {"NVIDIA H100 80GB HBM3", "H100 SXM"},
                                                {"NVIDIA RTX 6000 Ada Generation", "RTX 6000 Ada"},
                                                {"NVIDIA TITAN X (Pascal)", "TITAN X Pascal"},
                                                {"GPU 0: NVIDIA GeForce RTX 3090 (UUID: GPU-12ab)", "RTX 3090"},
                                                {"NVIDIA Corporation GA102 [GeForce RTX 3090] (rev a1)", "RTX 3090"},
                                                {"titanxp", "TITAN Xp"},
                                                {"a10", "A10"},
                                                {"rtx 8000", "Quadro RTX 8000"},
                                                {"a100 sxm 80gb", "A100 SXM4 80GB"},
                                                {"t4", "Tesla T4"},
                                                {"Tesla K20c", "Tesla K20"},
                                                {"a6000", "RTX A6000"},
                                                {"285oc", "GTX 285 OC"},
                                                {"285", "GTX 285"}}));
  CHECK(find_card(shipped().cards, typed).name == name);
}

TEST_CASE("every card is found by its own name") {
  const Catalogue& catalogue = shipped();
  for (const Spec& card : catalogue.cards) CHECK(find_card(catalogue.cards, lower_case(card.name)).name == card.name);
}

TEST_CASE("an ambiguous name lists its candidates, and an unknown one is never guessed") {
  const auto& cards = shipped().cards;
  CHECK_THROWS_SAYING(find_card(cards, "1060"), InputError, "GTX 1060 3GB, GTX 1060 6GB");
  CHECK_THROWS_SAYING(find_card(cards, "titan x"), InputError, "GTX TITAN X, TITAN X Pascal");
  CHECK_THROWS_SAYING(find_card(cards, "RTX 6000"), InputError, "Quadro RTX 6000, RTX 6000 Ada, RTX PRO 6000");
  CHECK_THROWS_SAYING(find_card(cards, "gtx 3090"), InputError, "did you mean RTX 3090?");
  CHECK_THROWS_SAYING(find_card(cards, "Quadro 4000"), InputError, "did you mean Quadro RTX 4000?");
  CHECK_THROWS_SAYING(find_card(cards, "GTX 780"), InputError, "did you mean GTX 780 Ti?");
  CHECK_THROWS_SAYING(find_card(cards, "RTX 4090 48GB"), InputError, "did you mean RTX 4090?");
  for (const char* name : {"", "nvidia", "NVIDIA A16", "A2", "L2", "NVIDIA GB300", "RTX 5090 Laptop GPU", "RTX 6000D",
                           "Quadro 2000", "B100", "Radeon RX 5060", "\xff"})
    CHECK_THROWS_SAYING(find_card(cards, name), InputError, "'; see hostpace compare --list");
}

TEST_CASE("the cards that people buy and rent are known by their drivers' names") {
  const auto [typed, name] = GENERATE(table<std::string, std::string>(
      {{"NVIDIA B200", "B200"},
       {"NVIDIA GB200", "GB200"},
       {"NVIDIA GB10", "GB10"},
       {"NVIDIA GH200 480GB", "GH200 96GB"},
       {"NVIDIA GH200 144G HBM3e", "GH200 144GB"},
       {"NVIDIA H100 NVL", "H100 NVL"},
       {"NVIDIA H200 NVL", "H200 NVL"},
       {"NVIDIA H200", "H200"},
       {"NVIDIA H20", "H20"},
       {"NVIDIA H20-3e", "H20 141GB"},
       {"NVIDIA H800", "H800 SXM"},
       {"NVIDIA A800 80GB PCIe", "A800 PCIe 80GB"},
       {"NVIDIA A10G", "A10G"},
       {"NVIDIA L40", "L40"},
       {"NVIDIA L20", "L20"},
       {"Tesla V100-PCIE-16GB", "V100 PCIe 16GB"},
       {"NVIDIA RTX PRO 6000 Blackwell Workstation Edition", "RTX PRO 6000"},
       {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "RTX PRO 6000 Max-Q"},
       {"NVIDIA RTX PRO 6000 Blackwell Server Edition", "RTX PRO 6000 Server"},
       {"5060", "RTX 5060"},
       {"5060ti 16GB", "RTX 5060 Ti"},
       {"4090D", "RTX 4090 D"},
       {"NVIDIA GeForce RTX 5090 D v2", "RTX 5090 D V2"},
       {"NVIDIA GeForce RTX 3050Ti Laptop GPU", "RTX 3050 Ti Laptop"},
       {"4090 mobile", "RTX 4090 Laptop"},
       {"970", "GTX 970"},
       {"980ti", "GTX 980 Ti"}}));
  CHECK(card_named(typed).name == name);
}

TEST_CASE("a card is found in what lspci, nvidia-smi and collect_env print") {
  const auto [paste, name] = GENERATE(table<std::string, std::string>(
      {{"41:00.0 VGA compatible controller [0300]: NVIDIA Corporation AD103 [GeForce RTX 4080] [10de:2704] (rev a1)",
        "RTX 4080"},
       {"01:00.0 VGA compatible controller: NVIDIA Corporation TU102 [GeForce RTX 2080 Ti Rev. A] (rev a1) (prog-if 00 "
        "[VGA controller])",
        "RTX 2080 Ti"},
       {"00:02.0 VGA compatible controller: Intel Corporation Raptor Lake-S GT1 [UHD Graphics 770] (rev 04)\n"
        "01:00.0 VGA compatible controller: NVIDIA Corporation GA106 [GeForce RTX 3060 Lite Hash Rate] (rev a1)\n"
        "01:00.1 Audio device: NVIDIA Corporation GA106 High Definition Audio Controller (rev a1)\n",
        "RTX 3060"},
       {R"(01:00.0 "3D controller" "NVIDIA Corporation" "GB100 [B200]" -ra1 "NVIDIA Corporation" "Device 1999")",
        "B200"},
       {"3D controller: NVIDIA Corporation GH100 [GH200 120GB / 480GB] (rev a1)", "GH200 96GB"},
       {"3D controller: NVIDIA Corporation GH100 [H100L 94GB] (rev a1)", "H100 NVL"},
       {"NVIDIA Corporation AD107M [GeForce RTX 4060 Max-Q / Mobile] (rev a1)", "RTX 4060 Laptop"},
       {"NVIDIA Corporation GA104M [GeForce RTX 3080 Mobile / Max-Q 8GB/16GB] (rev a1)", "RTX 3080 Laptop"},
       {"NVIDIA Corporation TU104M [GeForce RTX 2080 SUPER Mobile / Max-Q] (rev a1)", "RTX 2080 SUPER Max-Q"},
       {"0, NVIDIA GeForce RTX 4090, 24564 MiB, 550.54.14, P8, [N/A]", "RTX 4090"},
       {"index, name, memory.total [MiB]\r\n0, NVIDIA L40S, 46068 MiB\r\n1, NVIDIA L40S, 46068 MiB\r\n", "L40S"},
       {"NVIDIA GeForce RTX 3080, 12288 MiB", "RTX 3080 12GB"},
       {"NVIDIA GeForce RTX 3080, 10240 MiB", "RTX 3080"},
       {"0, NVIDIA GeForce RTX 4060 Ti, 1024 MiB, 8188 MiB", "RTX 4060 Ti 8GB"},
       {"NVIDIA GeForce RTX 3060, 8192 MiB, 12288 MiB", "RTX 3060"},
       {"NVIDIA GeForce RTX 3060, 7900 MiB", "RTX 3060"},
       {"A100-SXM4-40GB, 980, 750", "A100 SXM4 40GB"},
       {"3D controller: \x1b[01;31mNVIDIA\x1b[m Corporation AD104GL [L4]\u00a0(rev a1)", "L4"},
       {"GPU 3: NVIDIA GeForce RTX 4070", "RTX 4070"},
       {"GPU models and configuration: GPU 0: Tesla T4", "Tesla T4"},
       {"GPU models and configuration: \nGPU 0: NVIDIA H200\nGPU 1: NVIDIA H200\n\nNvidia driver version: 570.86.15\n",
        "H200"},
       {"    Product Name                          : NVIDIA RTX A6000", "RTX A6000"},
       {"|   0  NVIDIA GeForce RTX 3090        Off |   00000000:01:00.0  On |   N/A |", "RTX 3090"}}));
  CHECK(card_named(paste).name == name);
}

TEST_CASE("a paste that names no one whole card says why") {
  const auto [paste, message] = GENERATE(table<std::string, std::string>(
      {{"NVIDIA A100-SXM4-40GB MIG 1g.5gb", "MIG slice"},
       {"GPU 0: NVIDIA A30 (UUID: GPU-5d5b)\n  MIG 2g.12gb     Device  0: (UUID: MIG-c6d4)", "MIG slice"},
       {"01:00.0 VGA compatible controller: NVIDIA Corporation Device 2b85 (rev a1)", "nvidia-smi -L"},
       {"NVIDIA Corporation TU102GL [Quadro RTX 6000/8000] (rev a1)",
        "could be any of: Quadro RTX 6000, Quadro RTX 8000"},
       {"GPU 0: NVIDIA GeForce RTX 3090\nGPU 1: NVIDIA GeForce RTX 4090",
        "different cards; give one of them: RTX 3090, RTX 4090"},
       {"GPU 0: NVIDIA GeForce RTX 3090\nGPU 1: NVIDIA T400", "unknown card 'NVIDIA T400'"},
       {"GPU 4: NVIDIA A100 80GB", "could be any of"},
       {"|   0  NVIDIA GeForce RTX 4070 ...    Off | 00000000:01:00.0  On |   N/A |", "is cut short"},
       {"index, name\n0, Radeon", "no line names"},
       {"8x H100 SXM", "name the card alone, as 'H100 SXM'"},
       {"4 × NVIDIA RTX 4090", "name the card alone, as 'NVIDIA RTX 4090'"},
       {"RTX 3090 x2", "name the card alone, as 'RTX 3090'"},
       {"8x MI300X", "unknown card"},
       {"RTX 4060 笔记本", "unknown card"},
       {std::string(1 << 20, '['), "too long"}}));
  CHECK_THROWS_SAYING(card_named(paste), InputError, message);
}

TEST_CASE("CPUs are found by their numbers, and as Linux names them") {
  const auto [typed, name] = GENERATE(
      table<std::string, std::string>({{"13900k", "Core i9-13900K"},
                                       {"i9 13900KF", "Core i9-13900KF"},
                                       {"13th Gen Intel(R) Core(TM) i9-13900K", "Core i9-13900K"},
                                       {"ryzen 7950x", "Ryzen 9 7950X"},
                                       {"7950X3D", "Ryzen 9 7950X3D"},
                                       {"model name\t: AMD Ryzen 9 7950X 16-Core Processor", "Ryzen 9 7950X"},
                                       {"AMD Ryzen 7 5700G with Radeon Graphics", "Ryzen 7 5700G"},
                                       {"epyc-7302", "EPYC 7302"},
                                       {"epyc7302p", "EPYC 7302P"},
                                       {"AMD EPYC 7502 32-Core Processor", "EPYC 7502P"},
                                       {"7f52", "EPYC 7F52"},
                                       {"TR 7960X", "Threadripper 7960X"},
                                       {"AMD Ryzen Threadripper PRO 5995WX 64-Cores", "Threadripper PRO 5995WX"},
                                       {"w9-3495x", "Xeon w9-3495X"},
                                       {"Intel(R) Xeon(R) Gold 6230 CPU @ 2.10GHz", "Xeon Gold 6230"},
                                       {"Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz", "Xeon E5-2680 v4"},
                                       {"Model name:   INTEL(R) XEON(R) PLATINUM 8570", "Xeon Platinum 8570"},
                                       {"8480+", "Xeon Platinum 8480+"},
                                       {"285k", "Core Ultra 9 285K"}}));
  CHECK(find_cpu(shipped().cpus, typed).name == name);
}

TEST_CASE("a CPU that is not named exactly is never guessed") {
  const auto& cpus = shipped().cpus;
  CHECK_THROWS_SAYING(find_cpu(cpus, "Intel(R) Xeon(R) Processor"), InputError, "could be any of");
  CHECK_THROWS_SAYING(find_cpu(cpus, "7950"), InputError, "Ryzen 9 7950X, Ryzen 9 7950X3D");
  CHECK_THROWS_SAYING(find_cpu(cpus, "i7-13900k"), InputError, "did you mean Core i9-13900K?");
  CHECK_THROWS_SAYING(find_cpu(cpus, "Apple M4"), InputError, "unknown CPU 'Apple M4'; see");
}
