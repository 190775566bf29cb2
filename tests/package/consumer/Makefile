CXXFLAGS = -std=c++20 $(shell pkg-config --cflags mainspring) $(file <defines)
LDLIBS = $(shell pkg-config --libs mainspring)
MAINSPRING = $(shell which mainspring)

consumer: main.o service.o
	$(CXX) -o $@ $^ $(LDLIBS)

main.o: service.mainspring.hpp

%.o: %.cpp defines
	$(CXX) $(CXXFLAGS) -MMD -MP -c $<

%.mainspring.hpp: %.hpp defines $(MAINSPRING)
	$(MAINSPRING) generate $< -o $@ --depfile $@.d -- $(CXXFLAGS)
	touch $@

-include $(wildcard *.d)
