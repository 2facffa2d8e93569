#include <gmock/gmock.h>

#include "plan/made_up_modules.h"

namespace framelane::testing {
namespace {

using ::testing::HasSubstr;

std::string outline_of(std::string_view line, const PlanOptions& options = kAuto) {
  return outline(plan_line(line, options));
}

const Properties& properties_of(const Plan& plan, std::string_view id) {
  return step(plan, id).modules[0].properties;
}

std::string log_of(const Plan& plan) {
  std::string log;
  for (const Diagnostic& issue : plan.issues) log += issue.message + "\n";
  return log;
}

TEST(Resolve, GivesEachMistakeItsCode) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "E402"},
      {"Camra ! Show", "E100"},
      {"Camera ! Scale by=x ! Scale by=-1 ! Show", "E201 E202"},
      {"Camera ! CudaMemCopy kind=up ! CudaMemCopy ! Show", "E203 E205"},
      {"Camera id=a ! Show; Camera id=a", "E013"},
      {"Camera ! Show; @cam ! Count", "E300"},
      {"Camera ! Show; @camera ! @shwo", "E301"},
      {"Camera ! Split; @split.od ! Show", "E302"},
      {"Camera ! Show ! Count", "E302"},
      {"Camera ! Merge ! Show; Camera ! @merge.rigth", "E303"},
      {"Camera ! Camera ! Show", "E303"},
      {"Camera ! Show; Camera ! @show", "E305"},
      {"Camera ! Merge ! Show", "E307"},
      {"Scale ! Show", "E307 E400"},
      {"Camera ! Merge ! Scale ! @merge", "E401"},
      {"Camera ! Scale", "W300"},
      {"Camera ! Show; @camera.any_name ! Count", ""},
      {"Camera ! ! Show", "E021"},
      {"Camra ! Scale by=x by=1 ! Merge ! Show", "E013 E100 E201 E307"},
  };
  for (const auto& [line, expected] : cases) {
    const Plan plan = plan_line(line);
    EXPECT_EQ(codes(plan), expected) << line;
    EXPECT_EQ(plan.steps.empty(), !plan.is_valid()) << line;
    for (const Diagnostic& issue : plan.issues) EXPECT_NE(issue.fix, "") << line;
  }
}

TEST(Resolve, SuggestsTheNearestName) {
  EXPECT_THAT(outline_of("Camra ! Show"), HasSubstr("Did you mean 'Camera'?"));
  EXPECT_THAT(outline_of("Camera ! Merge ! Show; Camera ! @merge.rigth"), HasSubstr("'right'?"));
  EXPECT_THAT(outline_of("Camera ! Merge ! Scale ! @merge"),
              HasSubstr("'merge' → 'scale' → 'merge'"));
}

TEST(Resolve, AnUnknownPropertyIsAnErrorOnlyWhenStrict) {
  const Plan plan = plan_line("Files cuont=3 ! Count");
  ASSERT_EQ(codes(plan), "W200");
  EXPECT_THAT(plan.issues[0].fix, HasSubstr("'count'"));
  EXPECT_EQ(plan.issues[0].location.path, "modules.files.props.cuont");
  EXPECT_EQ(plan.issues[0].location.column, 7);
  EXPECT_EQ(codes(plan_line("Files cuont=3 ! Count", {.strict = true})), "E200");
}

TEST(Resolve, NamedPinsAreServedBeforeFreeOnes) {
  const Plan plan = plan_line("Camera ! Merge ! Count; Sensor ! @merge.left");
  ASSERT_EQ(outline(plan), "camera sensor merge count");
  EXPECT_EQ(plan.edges[0].from, 1U);
  EXPECT_EQ(plan.edges[1].from, 0U);
}

TEST(Resolve, TakesTenThousandModulesAndNoMore) {
  std::string line = "Camera";
  for (int i = 0; i < 9998; ++i) line += " ! Valve";
  EXPECT_EQ(plan_line(line + " ! Count").steps.size(), 10'000U);
  EXPECT_EQ(codes(plan_line(line + " ! Valve ! Count")), "E403");
}

TEST(Probe, ReportsEveryModuleThatCannotRun) {
  const Plan plan = plan_line("Files count=0 ! Scale ! Count; Files count=0 ! Count");
  ASSERT_EQ(codes(plan), "E600 E600");
  EXPECT_EQ(plan.issues[1].location.path, "modules.files2");
}

TEST(Probe, ExpandsComposites) {
  EXPECT_EQ(outline_of("Camera ! Thumbnail id=t device=cpu ! Nothing ! Show", kOnCuda),
            "camera t_scale+t_soften show");
  EXPECT_EQ(codes(plan_line("Camera ! Endless ! Show")), "E101");
}

TEST(Probe, AnOperationThatRefusesTheFirstPictureStillPlans) {
  EXPECT_EQ(codes(plan_line("Files width=16 ! Scale by=32 ! Count")), "");
}

TEST(Negotiate, InsertsCodecsWithThePinsProperties) {
  const Plan plan = plan_line("Files max_pixels=77 ! Scale ! Save codec=png quality=7");
  ASSERT_EQ(outline(plan), "files _decode_files_scale scale _encode_scale_save save");
  EXPECT_EQ(properties_of(plan, "_decode_files_scale").integer("max_pixels"), 77);
  EXPECT_EQ(properties_of(plan, "_encode_scale_save").text("format"), "png");
  EXPECT_EQ(properties_of(plan, "_encode_scale_save").integer("quality"), 7);
  EXPECT_EQ(log_of(plan),
            "Auto-inserting Unpack between 'files' and 'scale'\n"
            "Auto-inserting Pack between 'scale' and 'save'\n");
}

TEST(Negotiate, MatchesCodecs) {
  EXPECT_EQ(outline_of("Files ! Save"), "files _decode_files_save _encode_files_save save");
  EXPECT_EQ(outline_of("Files ! Save codec="), "files save");
  EXPECT_EQ(outline_of("Camera ! Pack ! Save", kOnCpu), "camera pack save");
  EXPECT_EQ(outline_of("Camera ! Pack ! Save codec=source", kOnCpu), "camera pack save");
  EXPECT_EQ(outline_of("Camera ! Pack ! Unpack ! Show", kOnCpu), "camera pack unpack show");
  for (const char* line :
       {"Camera ! Pack ! Save codec=png", "Camera ! Save codec=gif",
        "Camera ! Save codec=", "Camera ! Unpack ! Show", "Microphone ! Valve ! Scale ! Show"}) {
    EXPECT_EQ(codes(plan_line(line)), "E304") << line;
  }
}

TEST(Negotiate, DecodesAfterAPassThroughStep) {
  const Plan plan = plan_line("Files max_pixels=77 ! Valve ! Show");
  ASSERT_EQ(outline(plan), "files valve _decode_valve_show show");
  EXPECT_EQ(properties_of(plan, "_decode_valve_show").integer("max_pixels"), 77);
}

TEST(Negotiate, FilesAreDecodedBeforeTheyJoinPixels) {
  EXPECT_EQ(outline_of("Files ! Merge ! Show; Camera ! @merge"),
            "files camera _decode_files_merge merge show");
}

TEST(Negotiate, ConvertsOnlyWhatMayBeRefused) {
  EXPECT_EQ(outline_of("Camera ! Soften ! Save", kOnCpu), "camera soften _encode_soften_save save");
  const Plan plan = plan_line("Sensor ! Save", kOnCpu);
  ASSERT_EQ(outline(plan), "sensor _convert_sensor_save _encode_sensor_save save");
  EXPECT_EQ(properties_of(plan, "_convert_sensor_save").text("accept"), "gray,rgb,rgba");
  // After Threshold's conversion only grey is left, which Scale takes.
  EXPECT_EQ(step(plan_line("Sensor ! Threshold ! Scale ! Show"), "threshold+scale").modules.size(),
            3U);
}

TEST(Negotiate, ConsumersShareWhatTheyAllNeed) {
  EXPECT_EQ(outline_of("Files ! Save id=a; @files ! Save id=b; @files ! Save id=c quality=5; "
                       "@files ! Show; @files ! Count"),
            "files _decode_files_a _encode_files_a a b _encode_files_c c show count");
}

TEST(Negotiate, InsertedIdsAvoidTheUsers) {
  EXPECT_EQ(outline_of("Files id=a ! CpuFilter id=b ! Count id=_decode_a_b"),
            "a _decode_a_b_2 b _decode_a_b");
}

constexpr std::string_view kPhotoChain = " ! Scale by=2 ! Soften ! Tint ! Save";
constexpr std::string_view kPhotosOnCpu =
    "files _decode_files_scale scale+soften+tint _encode_tint_save save";
constexpr std::string_view kPhotosOnGpu =
    "files _decode_files_scale* scale+soften+tint* _encode_tint_save* save";

Plan plan_photos(const std::string& files, const PlanOptions& options = kAuto) {
  return plan_line("Files " + files + std::string(kPhotoChain), options);
}

TEST(Place, AFewPhotosAreNotWorthStartingCuda) {
  EXPECT_EQ(outline(plan_photos("count=1 width=320")), kPhotosOnCpu);
  EXPECT_EQ(outline(plan_photos("count=20", {.threads = 1})), kPhotosOnCpu);
  EXPECT_EQ(outline(plan_photos("count=5000", {.threads = 16, .frame_limit = 20})), kPhotosOnCpu);
  const Plan plan = plan_photos("count=20 width=4000");
  EXPECT_EQ(outline(plan), kPhotosOnCpu);
  EXPECT_FALSE(plan.uses_cuda());
  EXPECT_THAT(plan.steps[2].reason, HasSubstr("over 20 frames the GPU would save"));
}

TEST(Place, ManyPhotosGoToTheGpuWithNoRawCopy) {
  const Plan plan = plan_photos("count=5000");
  EXPECT_EQ(outline(plan), kPhotosOnGpu);
  EXPECT_TRUE(plan.uses_cuda());
  EXPECT_THAT(plan.steps[2].reason, HasSubstr("16 CPU threads"));
  EXPECT_EQ(outline(plan_photos("count=1", kOnCuda)), kPhotosOnGpu);
  EXPECT_EQ(outline(plan_photos("count=5000", kOnCpu)), kPhotosOnCpu);
}

TEST(Place, PngDoesNotBounceThroughTheGpu) {
  const Plan plan = plan_line("Files count=50000 codec=png ! Scale by=2 ! Save codec=png");
  EXPECT_EQ(outline(plan), "files _decode_files_scale scale _encode_scale_save save");
  EXPECT_THAT(plan.steps[1].reason, HasSubstr("the GPU decodes no PNG"));
  EXPECT_THAT(plan.steps[2].reason, HasSubstr("copies included"));
}

TEST(Place, AnEndlessSourceOrAPinnedModulePaysForTheStart) {
  EXPECT_EQ(outline_of("Camera ! Soften ! Count", {.threads = 1}),
            "camera _bridge_H2D_camera_soften* soften* count");
  EXPECT_EQ(outline_of("Files count=1 ! Scale device=cuda ! Save"),
            "files _decode_files_scale* scale* _encode_scale_save* save");
}

TEST(Place, StepsBetweenTheUsersCopiesStayOnTheGpu) {
  const Plan plan = plan_line(
      "Files count=1 width=16 ! CudaMemCopy id=up kind=HostToDevice ! Scale ! Valve ! Tint ! Soften"
      " ! CudaMemCopy id=down kind=DeviceToHost ! Show");
  EXPECT_EQ(outline(plan), "files _decode_files_up up* scale* valve tint+soften* down* show");
}

TEST(Place, CodecsStayBesideModulesPinnedToTheCpu) {
  EXPECT_EQ(outline_of("Files ! Threshold device=cpu ! Save", kOnCuda),
            "files _decode_files_threshold threshold _encode_threshold_save save");
}

TEST(Place, WithoutAGpuEverythingRunsOnTheCpu) {
  const PlanOptions no_gpu{.no_gpu_reason = "no driver"};
  const Plan plan = plan_line(
      "Camera ! CudaMemCopy id=up kind=HostToDevice ! Soften device=cuda ! Tint ! Show", no_gpu);
  EXPECT_EQ(outline(plan), "camera up soften+tint show");
  EXPECT_EQ(codes(plan), "W310 W310");
  EXPECT_THAT(step(plan, "soften+tint").reason, HasSubstr("no driver"));
  for (const PlanEdge& edge : plan.edges) EXPECT_EQ(edge.memory, MemoryType::Host);
  EXPECT_EQ(codes(plan_line("Camera ! GpuFilter ! Show", no_gpu)), "E103");
}

TEST(Place, APinNeedsAnImplementation) {
  EXPECT_EQ(codes(plan_line("Camera device=cuda ! GpuFilter device=cpu ! Show")), "E103 E103");
  EXPECT_EQ(codes(plan_line("Camera ! Pack format=png device=cuda ! Count")), "E103");
  EXPECT_EQ(outline_of("Files codec=png ! Unpack device=cuda ! Count"), "files unpack* count");
}

TEST(Bridge, SurroundsAGpuModule) {
  const Plan plan = plan_line("Camera id=generator ! GpuFilter id=blur ! Show id=encoder");
  EXPECT_EQ(outline(plan),
            "generator _bridge_H2D_generator_blur* blur* _bridge_D2H_blur_encoder* encoder");
  EXPECT_EQ(log_of(plan),
            "Memory type mismatch: generator (HOST) → blur (CUDA_DEVICE)\n"
            "Auto-inserting CudaMemCopy (HostToDevice) between 'generator' and 'blur'\n"
            "Memory type mismatch: blur (CUDA_DEVICE) → encoder (HOST)\n"
            "Auto-inserting CudaMemCopy (DeviceToHost) between 'blur' and 'encoder'\n");
}

TEST(Bridge, LeavesConsecutiveGpuModulesAlone) {
  EXPECT_EQ(outline_of("Camera ! CpuFilter id=color ! GpuFilter id=blur ! GpuFilter id=resize ! "
                       "GpuFilter id=effects ! Pack id=encoder device=cpu ! Save"),
            "camera color _bridge_H2D_color_blur* blur* resize* effects* "
            "_bridge_D2H_effects_encoder* encoder save");
}

TEST(Bridge, AddsNothingWhereNothingIsNeeded) {
  EXPECT_EQ(outline_of("Camera ! CudaMemCopy id=up kind=HostToDevice ! GpuFilter ! Valve ! Count"),
            "camera up* gpufilter* valve count");
  EXPECT_EQ(outline_of("Camera ! CpuFilter ! Show", kOnCuda), "camera cpufilter show");
  EXPECT_EQ(outline_of("Files ! Tint ! CudaMemCopy id=up kind=HostToDevice ! Count", kOnCuda),
            "files _decode_files_tint* tint* up* count");
}

TEST(Bridge, CopiesOnceForAllConsumersAndIsNamedAfterTheUsersModules) {
  EXPECT_EQ(outline_of("Files codec=png ! GpuFilter id=a ! Count; "
                       "@files ! GpuFilter id=b ! Save codec=png"),
            "files _decode_files_a _bridge_H2D_files_a* a* count b* _bridge_D2H_b_save* "
            "_encode_b_save save");
}

TEST(Bridge, MixedInputsMeetOnTheHost) {
  EXPECT_EQ(outline_of("Camera ! GpuFilter id=g ! Merge ! Show; @camera ! @merge"),
            "camera _bridge_H2D_camera_g* g* _bridge_D2H_g_merge* merge show");
}

TEST(Bridge, DmaBufNeedsAModuleAndNeverMeetsTheGpu) {
  EXPECT_EQ(outline_of("Grabber ! Show"), "grabber _bridge_DMA2H_grabber_show show");
  EXPECT_EQ(codes(plan_line("Camera ! Screen")), "E308");
  const Plan plan = plan_line("Camera ! GpuFilter ! Screen");
  ASSERT_EQ(plan.issues.size(), 1U);
  EXPECT_THAT(plan.issues[0].message, HasSubstr("Cannot bridge CUDA_DEVICE → DMABUF directly."));
  EXPECT_THAT(plan.issues[0].fix, HasSubstr("CUDA_DEVICE → HOST → DMABUF"));
}

TEST(Bridge, AStepThatMayRunAnywhereAvoidsTheGpuNextToDmaBuf) {
  EXPECT_EQ(outline_of("Grabber ! Soften ! Count", {.threads = 1}),
            "grabber _bridge_DMA2H_grabber_soften soften count");
  EXPECT_EQ(codes(plan_line("Grabber ! Soften ! Count", kOnCuda)), "");
  EXPECT_EQ(codes(plan_line("Grabber ! Soften device=cuda ! Count")), "E308");
}

TEST(Bridge, MovesTheAttachmentsThatAnInputReads) {
  const Plan plan = plan_line("Camera ! Find ! Valve id=v ! Draw; @v ! List; @v ! Show");
  EXPECT_EQ(properties_of(plan, "_bridge_D2H_v_draw").text("attachments"), "boxes");
  EXPECT_TRUE(properties_of(plan, "_bridge_D2H_v_draw").flag("content"));
  EXPECT_EQ(properties_of(plan, "_bridge_D2H_v_list").text("attachments"), "boxes");
  EXPECT_FALSE(properties_of(plan, "_bridge_D2H_v_list").flag("content"));
  EXPECT_EQ(properties_of(plan, "_bridge_D2H_v_show").text("attachments"), "");
  EXPECT_EQ(outline_of("Camera ! Find ! CudaMemCopy id=down kind=DeviceToHost attachments=boxes "
                       "content=false ! List"),
            "camera _bridge_H2D_camera_find* find* down* list");
}

TEST(Fuse, JoinsARunUnlessSwitchedOff) {
  const Plan plan = plan_line("Camera ! Scale ! Soften ! Scale ! Show", kOnCpu);
  EXPECT_EQ(step(plan, "scale+soften+scale2").type, "Fused");
  EXPECT_EQ(outline_of("Camera ! Scale ! Soften ! Show",
                       {.device = DeviceChoice::Cpu, .optimisations = {.fusion = false}}),
            "camera scale soften show");
}

TEST(Fuse, AModuleWithItsConversionKeepsItsName) {
  const Plan plan = plan_line("Sensor ! Threshold ! Show", kOnCpu);
  EXPECT_EQ(step(plan, "threshold").type, "Threshold");
  EXPECT_EQ(step(plan, "threshold").modules.size(), 2U);
  EXPECT_FALSE(step(plan, "threshold").inserted);
}

TEST(Fuse, StopsAtABranchAndOnTheGpuAfterAStencil) {
  EXPECT_EQ(outline_of("Camera ! Scale ! Tint ! Show; @scale ! Count", kOnCpu),
            "camera scale tint show count");
  const Plan plan = plan_line("Files ! Scale ! Soften ! Tint ! Scale ! Tint ! Count", kOnCuda);
  EXPECT_EQ(outline(plan), "files _decode_files_scale* scale+soften+tint* scale2+tint2* count");
  EXPECT_THAT(step(plan, "scale2+tint2").reason, HasSubstr("recompute the stencil of 'soften'"));
}

TEST(Fuse, ADecoderReducesOnlyForALoneFixedOperation) {
  const auto target = [](const char* line, const PlanOptions& options) {
    const auto module = plan_line(line, options).steps.at(1).reduces_for;
    return module ? module->id : "";
  };
  EXPECT_EQ(target("Files ! Scale ! Tint ! Show", kOnCpu), "scale");
  EXPECT_EQ(target("Files ! Tint ! Scale ! Show", kOnCpu), "");
  EXPECT_EQ(target("Files ! Scale ! Show; @files ! Show", kOnCpu), "");
  EXPECT_EQ(target("Files ! Scale ! Show", kOnCuda), "");
  EXPECT_EQ(target("Files ! Scale ! Show", {.optimisations = {.reduced_decode = false}}), "");
}

}  // namespace
}  // namespace framelane::testing
