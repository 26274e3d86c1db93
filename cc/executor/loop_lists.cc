#include "cc/executor/loop_lists.h"

#include <algorithm>
#include <utility>

namespace tf_opencl::executor {
namespace {

using ir::Dims;
using ir::Item;
using ir::Value;

bool AreAllSame(const Dims& numbers) {
  return std::equal(numbers.begin() + 1, numbers.end(), numbers.begin());
}

bool AreDistinct(Dims numbers) {
  std::sort(numbers.begin(), numbers.end());
  return std::adjacent_find(numbers.begin(), numbers.end()) == numbers.end();
}

bool EverMeet(const Dims& a, const Dims& b) {
  return !std::equal(a.begin(), a.end(), b.begin(), std::not_equal_to<>());
}

void ExpectInRange(const Dims& indices, const Dims& lengths) {
  for (size_t step = 0; step < indices.size(); ++step) {
    if (indices[step] < 0 || indices[step] >= lengths[step])
      throw FewerSteps{static_cast<int64_t>(step)};
  }
}

}  // namespace

LoopLists::Draft LoopLists::DraftOf(const Value& handle) const {
  if (const auto found = drafts_.find(handle.node()); found != drafts_.end()) return found->second;
  const ir::List& list = ir::ListOf(handle);
  return {&list, nullptr, Dims(steps_.count(), list.items.size())};
}

Value LoopLists::Keep(Draft draft) {
  const Value handle = ir::HandleOf({draft.base->element_shape});
  drafts_.emplace(handle.node(), std::move(draft));
  return handle;
}

Value LoopLists::Carry(const Value& first, const Value& second) {
  Draft draft = DraftOf(first);
  ExpectToRoll(draft.base->element_shape == ir::ListOf(second).element_shape);
  const int64_t growth = DraftOf(second).lengths[0] - draft.lengths[0];
  for (int64_t step = 0; step < steps_.count(); ++step) draft.lengths[step] += growth * step;
  const Value handle = Keep(std::move(draft));
  drafts_.at(handle.node()).carried = handle.node();
  return handle;
}

Value LoopLists::Get(const Draft& list, const Dims& indices, int position, const Value& sample) {
  ExpectInRange(indices, list.lengths);
  for (auto write = list.writes.rbegin(); write != list.writes.rend(); ++write) {
    if (write->indices == indices && !write->adds) return write->value;
    ExpectToRoll(!EverMeet(write->indices, indices));
  }
  const bool recurs = recurrences_.count(position);
  const Item zeros = ir::IsNumeric(sample.dtype()) ? Item(ir::Zeros(sample.shape(), sample.dtype()))
                                                   : Item(sample);
  ir::Items items;
  for (size_t step = 0; step < (recurs ? 1 : indices.size()); ++step) {
    const ir::Items& found = list.base->items;
    const bool is_set = indices[step] < static_cast<int64_t>(found.size()) && found[indices[step]];
    items.push_back(is_set ? found[indices[step]] : zeros);
  }
  ExpectToRoll(items[0].shape() == sample.shape());
  const int state = recurs ? steps_.loop.states.size() : -1;
  if (list.carried) lookups_.push_back({position, list.carried, indices, state});
  if (recurs) return {steps_.loop.AddState(items[0].value().node()), sample.shape()};
  return steps_.OneForEach(items);
}

Value LoopLists::Set(Draft list, Dims indices, const Value& value, bool grows) {
  ExpectToRoll(!list.has_popped &&
               (value.dtype() != ir::DType::kVariant || !steps_.loop.MayVary(value.node())));
  for (size_t step = 0; grows && step < indices.size(); ++step)
    list.lengths[step] = std::max(list.lengths[step], indices[step] + 1);
  ExpectInRange(indices, list.lengths);
  list.writes.push_back({std::move(indices), value});
  return Keep(std::move(list));
}

// A gradient adds lists that it has made for the purpose to the one that it carries.
Value LoopLists::Add(const ir::Values& handles) {
  std::vector<Draft> lists;
  for (const Value& handle : handles) lists.push_back(DraftOf(handle));
  std::stable_partition(lists.begin(), lists.end(), [](const Draft& list) { return list.carried; });
  Draft sum = lists[0];
  for (auto list = lists.begin() + 1; list != lists.end(); ++list) {
    const ir::Items& items = list->base->items;
    ExpectToRoll(!list->carried && !list->has_popped && list->lengths == sum.lengths &&
                 std::all_of(items.begin(), items.end(), std::mem_fn(&Item::IsBlank)));
    for (size_t i = 0; i < list->writes.size(); ++i) {
      Write term = list->writes[i];
      ExpectToRoll(term.adds || i == 0);
      if (!sum.writes.empty() && sum.writes.back().indices == term.indices) {
        Value& total = sum.writes.back().value;
        total = ir::Cast(total + term.value, total.dtype());
      } else {
        term.adds = true;
        sum.writes.push_back(std::move(term));
      }
    }
  }
  return Keep(std::move(sum));
}

std::optional<ir::Values> LoopLists::Record(ops::OpCall& call, int position,
                                            const ir::Values& sample) {
  if (steps_.count() == 0) return std::nullopt;
  if (call.num_inputs() == 0 || call.Input(0).dtype() != ir::DType::kVariant) return std::nullopt;
  const std::string& op = call.op();
  if (op == "AddN") return ir::Values{Add(call.Inputs(0, call.num_inputs()))};
  if (!StartsWith(op, "TensorList") && op != "ZerosLike") return std::nullopt;
  if (op == "TensorListElementShape") return sample;

  Draft list = DraftOf(call.Input(0));
  if (op == "TensorListLength") return ir::Values{steps_.OneForEach(list.lengths)};
  if (op == "TensorListGetItem")
    return ir::Values{Get(list, steps_.Integers(call.Input(1)), position, sample[0])};
  if (op == "TensorListSetItem") {
    return ir::Values{Set(std::move(list), steps_.Integers(call.Input(1)), call.Input(2),
                          call.BoolAttr("resize_if_index_out_of_bounds"))};
  }
  if (op == "TensorListPushBack")
    return ir::Values{Set(list, list.lengths, call.Input(1), /*grows=*/true)};
  if (op == "TensorListPopBack") {
    ExpectToRoll(list.writes.empty());
    Draft rest = list;
    rest.has_popped = true;
    for (int64_t& length : rest.lengths) --length;
    const Value last = Get(list, rest.lengths, position, sample[1]);
    return ir::Values{Keep(std::move(rest)), last};
  }
  ExpectToRoll(!drafts_.count(call.Input(0).node()));
  return std::nullopt;
}

bool LoopLists::Connect(const Lookup& lookup, const std::vector<Write>& writes) {
  // For each index, the latest write and its step.
  std::unordered_map<int64_t, std::pair<const Write*, int64_t>> latest;
  const Write* source = nullptr;
  int64_t hits = 0;
  for (int64_t step = 0; step < steps_.count(); ++step) {
    if (const auto found = latest.find(lookup.indices[step]); found != latest.end()) {
      const auto [write, when] = found->second;
      ExpectToRoll(when == step - 1 && !write->adds && (!source || source == write));
      source = write;
      ++hits;
    }
    for (const Write& write : writes) latest[write.indices[step]] = {&write, step};
  }
  if (!source && lookup.state < 0) return true;
  ExpectToRoll(hits == steps_.count() - 1 && ir::IsNumeric(source->value.dtype()));
  if (lookup.state < 0) return !recurrences_.insert(lookup.position).second;
  steps_.SetNext(lookup.state, source->value);
  return true;
}

void LoopLists::Emit(Write& write) {
  const Value& value = write.value;
  ir::OpenLoop& loop = steps_.loop;
  ExpectToRoll(!write.adds || AreDistinct(write.indices));
  if (!steps_.Varies(value)) {
    write.fixed = Item(value);
  } else if (value.node()->on_host && ir::IsInteger(value.dtype()) && steps_.IsKnown(value)) {
    // A gradient reads its indices from such a list.
    write.table = Item(steps_.Table(value));
  } else if (AreAllSame(write.indices)) {
    write.state = loop.states.size();
    loop.AddState(ir::Zeros(value.shape(), value.dtype()).node());
    steps_.SetNext(write.state, value);
  } else {
    write.series = loop.series.size();
    loop.series.push_back(value.node());
  }
}

bool LoopLists::HandOn(const Value& carried, const Value& next) {
  Draft list = DraftOf(next);
  const Dims& found = drafts_.at(carried.node()).lengths;
  ExpectToRoll(list.carried == carried.node() &&
               std::equal(found.begin() + 1, found.end(), list.lengths.begin()));
  bool is_settled = true;
  for (const Lookup& lookup : lookups_) {
    if (lookup.carried == carried.node()) is_settled &= Connect(lookup, list.writes);
  }
  for (Write& write : list.writes) {
    ExpectToRoll(write.adds == list.writes[0].adds);
    Emit(write);
  }
  finished_.emplace(carried.node(), std::move(list));
  return is_settled;
}

Value LoopLists::Result(const Value& carried, const ir::Nodes& results) const {
  const Draft& draft = finished_.at(carried.node());
  ir::List list = *draft.base;
  list.items.resize(draft.lengths.back());
  std::vector<std::pair<Item, bool>> sources;  // With whether each step has a row of its own.
  for (const Write& write : draft.writes) {
    const Dims& shape = write.value.shape();
    if (write.series >= 0) {
      const ir::Node* series = results.at(steps_.loop.states.size() + write.series);
      sources.emplace_back(Item({series, ir::JoinDims({{steps_.count()}, shape})}), true);
    } else if (write.state >= 0) {
      sources.emplace_back(Item({results.at(write.state), shape}), false);
    } else {
      sources.emplace_back(write.table ? write.table : write.fixed, !write.fixed);
    }
  }
  const auto put = [&](size_t write, int64_t step, ir::Items& items) {
    const auto& [source, has_rows] = sources[write];
    items.at(draft.writes[write].indices[step]) = has_rows ? source.Row(step) : source;
  };
  if (!draft.writes.empty() && draft.writes[0].adds) {
    for (size_t write = 0; write < sources.size(); ++write) {
      ir::Items terms(list.items.size());
      for (int64_t step = 0; step < steps_.count(); ++step) put(write, step, terms);
      list.items = ir::SumOf(std::move(list.items), terms);
    }
  } else {
    for (int64_t step = 0; step < steps_.count(); ++step) {
      for (size_t write = 0; write < sources.size(); ++write) put(write, step, list.items);
    }
  }
  return ir::HandleOf(std::move(list));
}

}  // namespace tf_opencl::executor
