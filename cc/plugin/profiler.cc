// Gives TensorFlow's profiler the devices' kernels and transfers, as an XSpace message.

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "cc/graph/wire.h"
#include "cc/plugin/status.h"
#include "cc/plugin/stream_executor.h"
#include "tensorflow/c/experimental/pluggable_profiler/pluggable_profiler.h"

namespace tf_opencl::plugin {
namespace {

using graph::BytesField;
using graph::NumberField;
using runtime::TraceEvent;

// The numbers of fields in TensorFlow's xplane.proto.
constexpr int kSpacePlanes = 1;
constexpr int kId = 1, kName = 2;  // Of planes, lines and metadata alike.
constexpr int kPlaneLines = 3, kPlaneEventMetadata = 4, kPlaneStatMetadata = 5;
constexpr int kLineTimestampNs = 3, kLineEvents = 4;
constexpr int kMetadataId = 1;  // Of events and stats alike.
constexpr int kEventOffsetPs = 2, kEventDurationPs = 3, kEventStats = 4;
constexpr int kStatString = 5;
constexpr int kMapKey = 1, kMapValue = 2;

// Events and stats refer to their names by number.
class Names {
 public:
  uint64_t IdOf(const std::string& name) {
    return ids_.emplace(name, ids_.size() + 1).first->second;
  }

  std::string Encode(int field) const {
    std::string entries;
    for (const auto& [name, id] : ids_) {
      const std::string metadata = NumberField(kId, id) + BytesField(kName, name);
      entries += BytesField(field, NumberField(kMapKey, id) + BytesField(kMapValue, metadata));
    }
    return entries;
  }

 private:
  std::map<std::string, uint64_t> ids_;
};

std::string EncodeEvent(const TraceEvent& event, int64_t origin_ns, Names& events, Names& stats) {
  const auto stat = [&](const char* name, const std::string& value) {
    return BytesField(kEventStats,
                      NumberField(kMetadataId, stats.IdOf(name)) + BytesField(kStatString, value));
  };
  const std::string details =
      event.kind == runtime::CommandKind::kKernel
          ? stat("kernel", event.name) +
                stat("work_groups", StrCat(event.groups, " of ", event.group_size))
          : stat("size", StrCat(event.bytes, " bytes"));
  return NumberField(kMetadataId, events.IdOf(event.label.empty() ? event.name : event.label)) +
         NumberField(kEventOffsetPs, (event.start_ns - origin_ns) * 1000) +
         NumberField(kEventDurationPs, event.duration_ns * 1000) + details;
}

std::string EncodePlane(size_t index, const std::vector<TraceEvent>& trace) {
  const int64_t origin_ns = trace.front().start_ns;
  Names events, stats;
  std::string kernels = NumberField(kId, 1) + BytesField(kName, "Kernels");
  std::string transfers = NumberField(kId, 2) + BytesField(kName, "Transfers");
  for (const TraceEvent& event : trace) {
    (event.kind == runtime::CommandKind::kKernel ? kernels : transfers) +=
        BytesField(kLineEvents, EncodeEvent(event, origin_ns, events, stats));
  }
  const std::string timestamp = NumberField(kLineTimestampNs, origin_ns);
  // TensorBoard shows only the planes of GPUs, of TPUs, and those with this prefix.
  return NumberField(kId, index) +
         BytesField(kName, StrCat("/device:CUSTOM:", kDeviceType, ":", index)) +
         BytesField(kPlaneLines, kernels + timestamp) +
         BytesField(kPlaneLines, transfers + timestamp) + events.Encode(kPlaneEventMetadata) +
         stats.Encode(kPlaneStatMetadata);
}

// TensorFlow runs one profile at a time.
std::map<size_t, size_t> marks;  // By device.
std::string space;

// A device that is lost must not spoil the profile of the host and of the others.
template <typename F>
void ForEachWorkingDevice(F body) {
  Guard(Status().get(), [&] {
    for (size_t i = 0; i < runtime::Devices().size(); ++i) {
      Guard(Status().get(), [&] { body(i, runtime::Devices()[i]->queue()); });
    }
  });
}

void Start(const TP_Profiler*, TF_Status*) {
  marks.clear();
  space.clear();
  ForEachWorkingDevice(
      [](size_t index, runtime::Queue& queue) { marks[index] = queue.BeginTrace(); });
}

void Stop(const TP_Profiler*, TF_Status*) {
  ForEachWorkingDevice([](size_t index, runtime::Queue& queue) {
    const std::vector<TraceEvent> trace = queue.EndTrace(marks.at(index));
    if (!trace.empty()) space += BytesField(kSpacePlanes, EncodePlane(index, trace));
  });
}

// TensorFlow asks for the size first.
void Collect(const TP_Profiler*, uint8_t* buffer, size_t* size, TF_Status*) {
  if (buffer) {
    std::exchange(space, "").copy(reinterpret_cast<char*>(buffer), *size);
  } else {
    *size = space.size();
  }
}

}  // namespace
}  // namespace tf_opencl::plugin

__attribute__((visibility("default"))) void TF_InitProfiler(TF_ProfilerRegistrationParams* params,
                                                            TF_Status*) {
  params->struct_size = TF_PROFILER_REGISTRATION_PARAMS_STRUCT_SIZE;
  params->profiler->struct_size = TP_PROFILER_STRUCT_SIZE;
  params->profiler->device_type = tf_opencl::plugin::kDeviceType;
  params->profiler_fns->struct_size = TP_PROFILER_FNS_STRUCT_SIZE;
  params->profiler_fns->start = tf_opencl::plugin::Start;
  params->profiler_fns->stop = tf_opencl::plugin::Stop;
  params->profiler_fns->collect_data_xspace = tf_opencl::plugin::Collect;
  params->destroy_profiler = [](TP_Profiler*) {};
  params->destroy_profiler_fns = [](TP_ProfilerFns*) {};
}
