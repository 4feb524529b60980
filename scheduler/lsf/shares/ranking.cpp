#include "scheduler/lsf/shares/ranking.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace fairwarp::lsf {
namespace {

template <class Entry, class Order = std::less<>>
void push_entry(std::vector<Entry>& heap, const Entry& entry, Order order = {}) {
  heap.push_back(entry);
  std::push_heap(heap.begin(), heap.end(), order);
}

template <class Entry, class Order = std::less<>>
void pop_entry(std::vector<Entry>& heap, Order order = {}) {
  std::pop_heap(heap.begin(), heap.end(), order);
  heap.pop_back();
}

}  // namespace

Ranking::Ranking(ShareAccounts& accounts) : accounts_(accounts), contests_(accounts.size()) {}

bool Ranking::grow() {
  if (contests_.size() == accounts_.size()) return false;
  contests_.resize(accounts_.size());
  return true;
}

void Ranking::add_pending(ShareId account, JobId job) {
  for (; account != kTopAccount; account = accounts_[account].parent) {
    push_entry(contests_[account].came, job, std::greater{});
  }
}

void Ranking::remove_pending(ShareId account, JobId job) {
  for (; account != kTopAccount; account = accounts_[account].parent) {
    Contest& contest = contests_[account];
    push_entry(contest.left, job, std::greater{});
    while (!contest.left.empty() && contest.left.front() == contest.came.front()) {
      pop_entry(contest.left, std::greater{});
      pop_entry(contest.came, std::greater{});
    }
  }
}

void Ranking::offer(ShareId account, Line& line) {
  push_entry(contests_[account].offers, {*line.jobs.begin(), &line});
  while (account != kTopAccount && !std::exchange(contests_[account].has_entered, true)) {
    entered_.push_back(account);
    account = accounts_[account].parent;
  }
}

void Ranking::rank(Instant now) {
  accounts_.refresh(entered_, now);
  for (const ShareId account : entered_) {
    push_entry(contests_[accounts_[account].parent].children, standing_of(account));
  }
}

Ranking::Child Ranking::standing_of(ShareId account) const {
  const std::vector<JobId>& pending = contests_[account].came;
  return {accounts_.priority(account), pending.empty() ? kNoJob : pending.front(), account};
}

Line* Ranking::best_line(std::vector<Offer>& offers, std::uint64_t turn) const {
  while (!offers.empty()) {
    Line* const line = offers.front().line;
    const bool is_live = !line->jobs.empty() && line->passed_in != turn;
    if (is_live && offers.front().first == *line->jobs.begin()) return line;
    pop_entry(offers);
    if (is_live) push_entry(offers, {*line->jobs.begin(), line});
  }
  return nullptr;
}

ShareId Ranking::best_child(std::vector<Child>& children) const {
  for (;;) {
    const Child current = standing_of(children.front().account);
    if (current == children.front()) return current.account;
    pop_entry(children);
    push_entry(children, current);
  }
}

std::optional<Ranking::Choice> Ranking::choose(std::uint64_t turn) {
  for (ShareId account = kTopAccount;;) {
    Contest& contest = contests_[account];
    if (!contest.children.empty()) {
      account = best_child(contest.children);
    } else if (Line* const line = best_line(contest.offers, turn)) {
      return Choice{line, account};
    } else if (account == kTopAccount) {
      return std::nullopt;
    } else {
      account = accounts_[account].parent;
      pop_entry(contests_[account].children);
    }
  }
}

void Ranking::end_turn() {
  entered_.push_back(kTopAccount);
  for (const ShareId account : entered_) {
    Contest& contest = contests_[account];
    contest.children.clear();
    contest.offers.clear();
    contest.has_entered = false;
  }
  entered_.clear();
}

}  // namespace fairwarp::lsf
