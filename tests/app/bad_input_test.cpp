#include "harness.hpp"

namespace backcast::test {
namespace {

struct BadInput {
  std::string name;
  std::string arguments;
  std::string message;
  std::string file;  ///< the content of the file `bad`
};

std::ostream& operator<<(std::ostream& stream, const BadInput& input) {
  return stream << input.name;
}

// A later option overrides an earlier one, so each case spoils one part of a sound command.
const std::string physics = " -sensors sensors.csv -noise_std 0.1 -prior_scale 1";
const std::string tiny_plate = "infer -box 4,4 -data log.csv" + physics;
const std::string plan = "reduce -box 4,4" + physics;
const std::string meshed = "infer -mesh bad -data log.csv" + physics;
const std::string matrices =
    "infer -system_a a.txt -system_c c.txt -data log.csv -noise_std 0.1 -prior_type matrix "
    "-prior_file identity.txt";
const std::string from_field =
    "infer -box 2,2 -field field.csv -time 0.1 -noise_scale 0.1 -noise_exponent 1.5 -prior_scale 1";

const std::string market = "%%MatrixMarket matrix coordinate real general\n";
const std::string mesh_nodes = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n";

std::string triangle(const std::string& third_node, const std::string& corners = "1 2 3") {
  return mesh_nodes + "3\n1 0 0 0\n2 1 0 0\n3 " + third_node + "\n$EndNodes\n$Elements\n1\n1 2 0 " +
         corners + "\n$EndElements\n";
}

// clang-format off
const BadInput bad_inputs[] = {
    {"MissingLog", tiny_plate + " -data none.csv", "cannot read none.csv"},
    {"MissingSensors", tiny_plate + " -sensors none.csv", "cannot read none.csv"},
    {"MissingMesh", meshed + " -mesh none.msh", "cannot read none.msh"},
    {"MissingMatrix", matrices + " -system_a none.mtx", "cannot read none.mtx"},
    {"MissingModel", "infer -model none.h5 -data log.csv", "none.h5"},
    {"MissingCase", "infer -options_file none.yaml", "cannot read none.yaml"},

    {"EmptyLog", tiny_plate + " -data bad", "bad is empty"},
    {"EmptyMesh", meshed, "bad is empty"},
    {"EmptyPrior", matrices + " -prior_file bad", "bad is empty"},
    {"OnlyAHeader", tiny_plate + " -sensors bad", "bad has a header but no rows", "name,x,y\n"},
    {"OnlyGaps", tiny_plate + " -data bad", "bad has no readings", "time,a,b\n1,,NaN\n"},

    {"TruncatedLog", tiny_plate + " -data bad", "bad, line 3: the row ends", "time,a,b\n1,2,3\n2,4"},
    {"TruncatedQuote", tiny_plate + " -sensors bad", "bad, line 2: a quote opens", "name,x,y\n\"a,0.5,0.5\n"},
    {"TruncatedMesh", meshed, "bad:7: the file ends inside $Nodes", mesh_nodes + "3\n1 0 0 0\n2 1"},
    {"TruncatedMatrix", matrices + " -system_a bad", "cut short", market + "2 2 2\n1 1 -1.000000000\n"},
    {"TruncatedMatlab", matrices + " -system_a bad", "bad is damaged",
     std::string("MATLAB 5.0 MAT-file").append(105, ' ') + std::string("\0\1IM\16\0\0\0\200\0\0\0", 12)},
    {"TruncatedModel", "infer -model bad -data log.csv", "bad", "\211HDF\r\n\032\n"},
    {"TruncatedField", from_field + " -box 4,4", "field.csv has no value for the node"},

    {"FolderAsLog", tiny_plate + " -data runs", "runs is a folder"},
    {"DeviceAsLog", tiny_plate + " -data /dev/zero", "/dev/zero is a pipe or a device"},
    {"WorkbookAsLog", tiny_plate + " -data bad", "bad is a workbook", "PK\3\4 and so on"},
    {"SensorsAsLog", tiny_plate + " -data sensors.csv", "sensors.csv"},
    {"LogAsSensors", tiny_plate + " -sensors log.csv", "log.csv"},
    {"TableAsMesh", meshed + " -mesh log.csv", "log.csv is not a Gmsh mesh"},
    {"MeshAsMatrix", matrices + " -system_a bad", "bad", triangle("0 1 0")},
    {"TableAsModel", "infer -model sensors.csv -data log.csv", "sensors.csv"},
    {"TableAsBasis", "modes -box 4,4 -modes 2 -basis log.csv", "log.csv"},

    {"TextReading", tiny_plate + " -data bad", "bad, line 2:", "time,a,b\n1,warm,3\n"},
    {"InfiniteReading", tiny_plate + " -data bad", "bad, line 2:", "time,a,b\n1,inf,3\n"},
    {"OverflowingReading", tiny_plate + " -data bad", "bad, line 2:", "time,a,b\n1,1e999,3\n"},
    {"NanTime", tiny_plate + " -data bad", "bad, line 3:", "time,a,b\n1,2,3\nnan,2,3\n"},
    {"UnsignedOffset", tiny_plate + " -data bad -start 2024-01-31T11:00Z", "bad, line 3:", "time,a\n2024-01-31 12:00Z,1\n2024-01-31 13:00 01,2\n"},
    {"NanPosition", tiny_plate + " -sensors bad", "bad, line 2:", "name,x,y\na,nan,0.5\n"},
    {"NanInField", from_field + " -field bad", "bad, line 2:", "x,y,value\n0.5,0.5,nan\n"},
    {"NanInMatrix", matrices + " -system_a bad", "bad", market + "2 2 2\n1 1 nan\n2 2 -1\n"},
    {"InfinityInPrior", matrices + " -prior_file bad", "bad", "1 0\n0 inf\n"},
    {"NanNode", meshed, "bad:8: a coordinate is NaN", triangle("nan 1 0")},
    {"TextOption", tiny_plate + " -noise_std low", "-noise_std low"},
    {"NanOption", tiny_plate + " -prior_scale nan", "-prior_scale nan"},
    {"InfiniteOption", tiny_plate + " -tol inf", "-tol inf"},
    {"FractionalRank", tiny_plate + " -rank 2.5", "-rank 2.5"},
    {"InfiniteFormula", tiny_plate + " -diffusivity 1/0", "-diffusivity"},
    {"BrokenFormula", tiny_plate + " -prior_mean '1+'", "-prior_mean"},

    {"NegativeNoise", tiny_plate + " -noise_std -0.1", "-noise_std -0.1"},
    {"ZeroNoise", tiny_plate + " -noise_std 0", "-noise_std 0"},
    {"NegativeSensorNoise", tiny_plate + " -sensors bad", "bad, line 2: the std", "name,x,y,std\na,0.5,0.5,-1\n"},
    {"NegativeTimeInLog", tiny_plate + " -data bad", "bad, line 2: the time -1", "time,a,b\n-1,2,3\n"},
    {"NegativeTimes", plan + " -times -1:1:3", "-times"},
    {"BackwardTimes", plan + " -times 3:1:1", "-times"},
    {"ZeroStep", plan + " -times 0:0:1", "-times"},
    {"NegativeFieldTime", from_field + " -time -1", "-time -1"},
    {"NegativeDiffusivity", tiny_plate + " -diffusivity x-0.5", "-diffusivity"},
    {"RoughPrior", tiny_plate + " -prior_exponent 1", "-prior_exponent 1"},

    {"NoiseCount", tiny_plate + " -noise_std 1,2,3", "-noise_std has 3 values for 2 sensors"},
    {"OblongA", matrices + " -system_a bad", "is 2 x 3", "1 2 3\n4 5 6\n"},
    {"WideC", matrices + " -system_c bad", "is 2 x 3", "1 2 3\n4 5 6\n"},
    {"LargePrior", matrices + " -prior_file bad", "bad is 3 x 3", "1 0 0\n0 1 0\n0 0 1\n"},
    {"LogOfOtherOutputs", matrices + " -data bad", "bad has 3 columns", "time,p,q,r\n1,2,3,4\n"},
    {"LogOfOtherSensors", tiny_plate + " -data bad", "bad has no readings of the sensors", "time,p\n1,2\n"},
    {"RaggedMatrix", matrices + " -system_a bad", "bad, line 2:", "-1 0\n0\n"},
    {"IndexOutOfRange", matrices + " -system_a bad", "bad, line 3:", market + "2 2 1\n3 1 -1\n"},
    {"SensorsOfAnotherDimension", tiny_plate + " -box 3,3,3", "sensors.csv"},
    {"SensorOutside", tiny_plate + " -probes bad", "bad:2", "name,x,y\np,50,50\n"},
    {"FieldOfAnotherMesh", from_field + " -box 3,3", "field.csv:2"},

    {"SingularE", matrices + " -system_e bad", "singular", "1 1\n1 1\n"},
    {"ZeroRowInE", matrices + " -system_e bad", "singular", "1 0\n0 0\n"},
    {"IndefinitePrior", matrices + " -prior_file bad", "bad: the covariance is indefinite", "1 2\n2 1\n"},
    {"SkewPrior", matrices + " -prior_file bad", "bad: the covariance is not symmetric", "2 1\n0 2\n"},
    {"IndefiniteNoise", "infer -box 4,4 -data log.csv -sensors sensors.csv -prior_scale 1 -noise_covariance bad",
     "bad: the noise covariance", "1 2\n2 1\n"},
    {"PowerPriorOfInsulatedBody", tiny_plate + " -insulated all", "-prior_type matern"},
    {"FlatCell", meshed, "bad: element 1", triangle("2 0 0")},
    {"RepeatedCorner", meshed, "bad: element 1", triangle("0 1 0", "1 2 2")},
    {"UndefinedNode", meshed, "bad: an element uses node 9", triangle("0 1 0", "1 2 9")},
    {"NoUnknowns", tiny_plate + " -box 1,1", "mesh"},

    {"DuplicateSensor", tiny_plate + " -sensors bad", "bad, line 3: the name 'A'", "name,x,y\na,0.5,0.5\nA,0.2,0.2\n"},
    {"DuplicateColumn", tiny_plate + " -data bad", "bad", "time,a,a\n1,2,3\n"},

    {"TwoMeshes", tiny_plate + " -mesh a.msh", "give one mesh"},
    {"MeshAndMatrices", tiny_plate + " -system_a a.txt", "give one model"},
    {"TwoNoises", tiny_plate + " -noise_covariance identity.txt", "-noise_std or -noise_covariance"},
    {"TimesAgainstLog", tiny_plate + " -times 5:1:9", "-times contradicts"},
    {"TwoConditions", tiny_plate + " -dirichlet xmin=1 -insulated xmin", "both apply to the boundary 'xmin'"},
    {"UnknownBoundary", tiny_plate + " -dirichlet roof=1", "no boundary named 'roof'"},
    {"OptionOfAnotherCommand", tiny_plate + " -count 3", "-count does not apply to infer"},
    {"OptionOfAnotherPrior", tiny_plate + " -prior_length 1", "-prior_length has no effect"},
    {"Misspelling", tiny_plate + " -sampels 3", "did you mean -samples?"},
    {"UnknownMethod", tiny_plate + " -method best", "-method best"},
    {"UnknownSolver", tiny_plate + " -pc_type best -propagator krylov", "-pc_"},
    {"NoNoise", "infer -box 4,4 -data log.csv -sensors sensors.csv -prior_scale 1", "give -noise_std"},

    {"OutIsAFile", tiny_plate + " -box 700,700 -out log.csv", "-out: cannot write"},
    {"OutIsBelowAFile", tiny_plate + " -box 700,700 -out log.csv/results", "-out: cannot write"},
    {"OutOverwritesAnInput", tiny_plate + " -probes probes.csv -out .", "would overwrite an input"},

    {"HugeBox", tiny_plate + " -box 900000,900000", "-box"},
    {"BoxBeyondMemory", tiny_plate + " -box 4000,4000 -memory 1", "-box"},
    {"HugeRefinement", tiny_plate + " -refine 20", "-refine"},
    {"HugeMatrixHeader", matrices + " -system_a bad", "bad", market + "2 2 1000000000000\n1 1 1\n"},
    {"HugeMatrixSize", matrices + " -system_a bad", "bad", market + "1000000000000 1000000000000 1\n1 1 1\n"},
    {"HugeCellArray", matrices + " -system_a '" BACKCAST_SOURCE_DIR "/tests/fuzz/seeds/matrix/huge_cell_array'", "huge_cell_array is damaged"},
    {"HugeMeshHeader", meshed, "bad:7:", mesh_nodes + "1000000000000\n1 0 0 0\n$EndNodes\n"},
    {"HugeTimes", plan + " -times 0:1e-15:1", "-times"},
    {"HugeSamples", tiny_plate + " -box 100,100 -samples 100000 -memory 1", "-samples: 100000 states"},
    {"HugeForecast", tiny_plate + " -box 300,300 -forecast 1:1:1000 -memory 0.5", "-forecast"},
    {"HugeModes", "modes -box 200,200 -modes 30000 -memory 1", "-modes"},
    {"HugeDensePropagator", tiny_plate + " -box 200,200 -propagator dense", "-propagator dense"},
};
// clang-format on

#ifdef __SANITIZE_ADDRESS__
constexpr const char* memory_cap = "";  // the sanitizer maps terabytes
#else
constexpr const char* memory_cap = "ulimit -v 2000000;";
#endif

void write_sound_inputs(const Sandbox& box) {
  box.write("sensors.csv", "name,x,y\na,0.3,0.3\nb,0.2,0.6\n");
  box.write("probes.csv", "name,x,y\np,0.5,0.5\n");
  box.write("log.csv", "time,a,b\n0.1,0.5,0.4\n0.2,0.3,0.2\n");
  box.write("field.csv", "x,y,value\n0.5,0.5,1\n");
  box.write("a.txt", "-1 0.5\n0 -2\n");
  box.write("c.txt", "1 0\n1 1\n");
  box.write("identity.txt", "1 0\n0 1\n");
}

TEST(BadInputs, StartFromSoundCommands) {
  const Sandbox box;
  write_sound_inputs(box);
  for (const std::string& command : {tiny_plate, plan + " -times 1:1:3", matrices, from_field}) {
    EXPECT_TRUE(succeeded(box.run(command, {.prefix = memory_cap}))) << command;
  }
}

class Refused : public testing::TestWithParam<BadInput> {};

TEST_P(Refused, WithOneMessageOnOneAndThreeRanks) {
  const Sandbox box;
  write_sound_inputs(box);
  box.write("bad", GetParam().file);
  for (const int ranks : {1, 3}) {
    const Outcome outcome = box.run(
        GetParam().arguments, {.ranks = ranks, .seconds = 20, .out = "", .prefix = memory_cap});
    EXPECT_TRUE(refused(outcome, GetParam().message)) << ranks << " rank(s)";
    EXPECT_FALSE(std::filesystem::exists(box / "out"));
    if (ranks == 1) RecordProperty("message", outcome.err);
  }
}

INSTANTIATE_TEST_SUITE_P(BadInputs, Refused, testing::ValuesIn(bad_inputs),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace backcast::test
