// A job's profile, in a document and in JSON.
#pragma once

#include "job/profile.hpp"
#include "output/answer.hpp"

namespace hostpace {

/// The ordinary answer for the result, with the profile under "job", and the command kept out of Markdown.
/// It refers to both.
Answer job_answer(const Result& result, const JobProfile& profile, Document document,
                  const std::vector<std::string>& command);

/// What `advise` shows: where each GPU's time goes, the ranks, and what the job needs. Its trials are details.
Document job_advice_document(const Result& result, const JobProfile& profile);

}  // namespace hostpace
