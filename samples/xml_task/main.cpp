// A task that is declared only in Spring's XML. Usage: xml_task tasks.xml
#include "reports.mainspring.hpp"

int main(int argc, char** argv) try {
  mainspring::App app{mainspring::Config::load(argc > 1 ? argv[1] : "tasks.xml")};
  app.add<Reports>();
  return app.run();
} catch (const mainspring::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
