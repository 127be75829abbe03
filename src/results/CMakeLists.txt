hostpace_library(results hostpace_experiment nlohmann_json::nlohmann_json Boost::headers)
hostpace_data(schemas)
