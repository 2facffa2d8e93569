// photos IN OUT: shrinks, blurs and brightens a folder of photos, on a GPU where that pays.

#include <framelane/framelane.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: photos IN OUT\n";
    return 3;
  }
  framelane::Graph graph = framelane::parse_line_pipeline(
      "FileReader id=reader ! Resize width=960 ! Blur size=5 ! Adjust contrast=1.2 brightness=9 ! "
      "FileWriter id=writer");
  // An override needs no quoting, whatever the folder is called.
  graph.apply_override(std::string("reader.path=") + argv[1]);
  graph.apply_override(std::string("writer.path=") + argv[2] + "/{name}.jpg");

  framelane::Pipeline pipeline(graph);
  if (!pipeline.plan().is_valid()) {
    for (const framelane::Diagnostic& issue : pipeline.plan().issues) {
      std::cerr << to_string(issue) << '\n';
    }
    return 1;
  }
  const framelane::RunReport report = pipeline.run();
  std::cout << "Framelane " << framelane::version() << ": " << report.frames_read << " read, "
            << report.frames_failed << " failed\n";
  return report.succeeded() ? 0 : 2;
}
