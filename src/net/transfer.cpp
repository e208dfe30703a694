#include "net/transfer.hpp"

#include <mutex>
#include <set>

#include "base/files.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "net/address.hpp"
#include "os/interrupt.hpp"

namespace cukit {
namespace {

std::string transfer_hint(const HttpFailure& failure) {
  if (contains(lower_case(failure.reason), "certificate")) {
    return "if your network has a certificate authority of its own, name its file in SSL_CERT_FILE";
  }
  if (failure.status == 401 || failure.status == 403)
    return "put your credentials in the address or in ~/.netrc";
  if (failure.status == 407) return "put your credentials in the proxy's address";
  return "check the network and https_proxy, then run this again: downloads resume. "
         "--mirror and --source choose another server";
}

// Remembers the servers that have stopped answering, so that each file need not wait for them again.
class DownServers {
 public:
  void add(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    origins_.insert(AddressParts::of(address).origin());
  }

  bool includes(const std::string& address) {
    const std::scoped_lock lock(mutex_);
    return origins_.contains(AddressParts::of(address).origin());
  }

 private:
  std::mutex mutex_;
  std::set<std::string> origins_;
};

DownServers& down_servers() {
  static DownServers servers;
  return servers;
}

}  // namespace

bool Failures::attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Unavailable&) {
    missing_ = std::current_exception();
  } catch (const Error&) {
    if (!other_) other_ = std::current_exception();
  }
  return false;
}

void Failures::throw_if_any() const {
  if (other_ || missing_) std::rethrow_exception(other_ ? other_ : missing_);
}

Transfer::Transfer(Location location, TransferOptions options)
    : location_(std::move(location)), options_(std::move(options)), position_(options_.offset) {
  if (down_servers().includes(address())) current_ = first_address_up(1).value_or(0);
}

std::string_view Transfer::next() {
  std::string_view block;
  const auto read = [&] {
    const std::optional<Path> file = local_file_of(address());
    block = file ? next_from_file(*file) : next_from_server();
  };
  while (!earlier_failures_.attempt(read)) {
    if (!move_to_next_address()) earlier_failures_.throw_if_any();
  }
  position_ += block.size();
  return block;
}

bool Transfer::move_to_next_address() {
  // Only a file of known size is sure to be the same on every mirror, and can be pieced together.
  if (position_ > options_.offset && options_.size == 0) return false;
  file_ = nullptr;
  file_position_ = 0;
  retries_ = 0;
  if (current_ + 1 == location_.addresses.size() && location_.further_addresses &&
      !down_servers().includes(address())) {
    Failures().attempt(
        [&] { append(location_.addresses, std::exchange(location_.further_addresses, {})()); });
  }
  const std::optional<std::size_t> next = first_address_up(current_ + 1);
  current_ = next.value_or(current_);
  return next.has_value();
}

std::optional<std::size_t> Transfer::first_address_up(std::size_t start) const {
  for (std::size_t index = start; index < location_.addresses.size(); ++index) {
    if (!down_servers().includes(location_.addresses[index])) return index;
  }
  return std::nullopt;
}

std::string_view Transfer::next_from_file(const Path& file) {
  if (!file_ && !is_file(file))
    throw Unavailable(formatted("there is no file {}", file), "check the mirror's folder");
  if (!file_) file_ = file_bytes(file);
  while (true) {
    if (options_.stop.stop_requested()) throw os::Interrupted();
    const std::string_view block = file_();
    const std::uint64_t start = std::exchange(file_position_, file_position_ + block.size());
    if (block.empty() || start >= position_) return block;
    if (file_position_ > position_) return block.substr(position_ - start);
  }
}

std::string_view Transfer::next_from_server() {
  if (!request_ && switch_is_on("CUKIT_OFFLINE")) {
    throw Error(formatted("CUKIT_OFFLINE is set, so {} is out of reach", shown_address(address())),
                "unset CUKIT_OFFLINE, or give --mirror a folder made by `cukit install --download-only`");
  }
  while (true) {
    if (!request_) {
      request_ = std::make_unique<HttpRequest>(address(), location_.network, position_, options_.accept,
                                               options_.stop);
    }
    if (const std::string_view block = request_->next(); !block.empty()) {
      retries_ = 0;
      return block;
    }
    if (!request_->failure() && position_ >= options_.size) return {};
    const HttpFailure failure = request_->failure().value_or(HttpFailure{
        .reason = formatted("it ended after {} of {} bytes", position_, options_.size), .may_pass = true});
    request_.reset();
    wait_or_give_up(failure);
  }
}

void Transfer::wait_or_give_up(const HttpFailure& failure) {
  using namespace std::chrono_literals;
  const std::string message = formatted("cannot download {}: {}", shown_address(address()), failure.reason);
  if (failure.status == 404 || failure.status == 410) {
    throw Unavailable(message, "check the mirror's address, or choose another with --mirror or --source");
  }
  // A server that has never answered gets less patience, since another source may be waiting.
  const int attempts = failure.unreachable && position_ == options_.offset ? 2 : 5;
  if (!failure.may_pass || ++retries_ >= attempts || failure.retry_after > 60s) {
    if (failure.may_pass) down_servers().add(address());
    throw Error(message, transfer_hint(failure));
  }
  for (auto left = std::max<std::chrono::milliseconds>(failure.retry_after, 100ms * (1 << retries_));
       left > 0ms && !options_.stop.stop_requested(); left -= 100ms) {
    os::sleep_for(100ms);
  }
}

std::string read_page(Transfer& transfer, std::size_t largest) {
  std::string page;
  for (std::string_view block = transfer.next(); !block.empty(); block = transfer.next()) {
    if (page.append(block).size() > largest) {
      throw Error(
          formatted("{} is larger than {}", shown_address(transfer.final_address()), readable_size(largest)),
          "check the mirror's address");
    }
  }
  return page;
}

}  // namespace cukit
