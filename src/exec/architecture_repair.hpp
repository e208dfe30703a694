#pragma once

#include <string>
#include <vector>

#include "compile/arguments/invocation.hpp"

// Changes the architectures of an nvcc command. All of this is pure.
namespace cukit {

// One -gencode: a virtual architecture, and the images that are made from it.
struct CodeRequest {
  std::string from;  // "compute_80"
  Strings images;    // "sm_80", "compute_80"

  bool operator==(const CodeRequest&) const = default;
};
using CodeRequests = std::vector<CodeRequest>;

// From -arch, -code and -gencode. A keyword such as "native" stands as its own `from`, with no images.
CodeRequests code_requests_of(const Invocation& invocation);

// From a profile's list, where a lone "sm_90" has its PTX too.
CodeRequests code_requests_for(const Strings& architectures);

Strings images_of(const CodeRequests& requests);

// The names in the requests whose number is not among the toolkit's, as "sm_30".
Strings unknown_architectures(const CodeRequests& requests, const std::vector<int>& known);

// Where that takes away the only PTX, the newest architecture that stays gets some. May give none.
CodeRequests without_unknown(const CodeRequests& requests, const std::vector<int>& known);

// The same GPUs' code, made from no newer virtual architecture than this one.
CodeRequests made_from(const CodeRequests& requests, int newest);

// The invocation with these in place of its own.
Invocation with_code_requests(Invocation invocation, const CodeRequests& requests);

}  // namespace cukit
