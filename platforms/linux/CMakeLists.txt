cukit_add_module(platform ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cukit_platform PUBLIC ${CMAKE_DL_LIBS})
